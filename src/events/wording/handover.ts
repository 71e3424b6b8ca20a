import type { Cause } from '../planned-delivery.ts';
import type { Language, Translated } from './language.ts';

const CAUSES: Record<Cause, Translated> = {
  change: { de: 'Buchung geändert', en: 'the booking changed' },
  timetable: { de: 'neuer Fahrplan oder neue Haltestellenliste', en: 'new timetable or stop list' },
  reroute: { de: 'nach den Regeln neu verteilt', en: 'rerouted by the rules' },
  assignment: { de: 'von Hand entschieden', en: 'decided by hand' },
  recovery: { de: 'Speicher wiederhergestellt oder verloren', en: 'the store was restored or lost' },
};

export function causeText(cause: Cause, language: Language): string {
  return CAUSES[cause][language];
}

interface Operators {
  from?: string;
  to?: string;
}

/** "taxi → bus". If only an operator's sinks have changed, its name alone. */
export function moveText({ from, to }: Operators, language: Language): string {
  const none = { de: 'kein Betreiber', en: 'no operator' }[language];
  return from === to ? (to ?? none) : `${from ?? none} → ${to ?? none}`;
}

/** "taxi → bus (the booking changed)" */
export function handoverText(handover: Operators & { cause: Cause }, language: Language): string {
  return `${moveText(handover, language)} (${causeText(handover.cause, language)})`;
}

const TOLD = {
  withdrawn: { de: 'zurückgezogen bei', en: 'withdrawn from' },
  created: { de: 'neu bei', en: 'new at' },
  changed: { de: 'geändert bei', en: 'changed at' },
} satisfies Record<string, Translated>;

type Told = keyof typeof TOLD;

/** "withdrawn from taxi-queue; new at bus-queue". Empty if no sink is told. */
export function sinksToldText(sinks: Record<Told, string[]>, language: Language): string {
  return (Object.keys(TOLD) as Told[])
    .flatMap((told) => (sinks[told].length > 0 ? `${TOLD[told][language]} ${sinks[told].join(', ')}` : []))
    .join('; ');
}

export const DOUBT_TEXTS = {
  api: { de: 'RufBusle führt die Buchung nicht mehr', en: "RufBusle's API no longer lists the booking" },
  trip: { de: 'Die Fahrt steht nicht mehr im Fahrplan', en: 'The trip has left the timetable' },
} satisfies Record<string, Translated>;
