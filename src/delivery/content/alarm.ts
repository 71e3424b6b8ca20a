import type { WeicheEvent } from '../../events/event.ts';
import type { AlarmKind } from '../../events/event-types.ts';
import type { AlarmData } from '../../events/gateway-data.ts';
import { alarmRideText, alarmWording, likelyCausesOf } from '../../events/wording/alarms.ts';
import type { Language } from '../../events/wording/language.ts';
import { countText } from '../../events/wording/problems.ts';
import { reasonText } from '../../events/wording/reasons.ts';
import { instantText } from '../../events/wording/times.ts';
import { joined, linesOf, numberText, oneLine } from '../../events/wording/values.ts';
import { isJsonObject } from '../../platform/json.ts';
import type { Content } from './content.ts';

const WORDS = {
  de: {
    alarm: 'Störung',
    allClear: 'Entwarnung',
    about: { sink: 'Ziel', source: 'Quelle', route: 'Route' },
    labels: { since: 'Seit', cleared: 'Behoben', reason: 'Grund', ids: 'Betroffen' },
    causes: 'Häufige Ursachen laut RufBusle',
    advice: 'Was zu tun ist',
    rides: 'Betroffene Fahrten',
    update: 'Seit der letzten Meldung sind weitere Buchungen hinzugekommen. Sie stehen zuerst.',
    more: (count: string) => `… und ${count} weitere`,
  },
  en: {
    alarm: 'Alarm',
    allClear: 'All clear',
    about: { sink: 'Sink', source: 'Source', route: 'Route' },
    labels: { since: 'Since', cleared: 'Cleared', reason: 'Reason', ids: 'Concerns' },
    causes: 'Likely causes, according to RufBusle',
    advice: 'What to do',
    rides: 'Rides concerned',
    update: 'Further bookings have been added since the last message. They are listed first.',
    more: (count: string) => `… and ${count} more`,
  },
};

export function alarmContent(
  event: WeicheEvent,
  alarm: { kind: AlarmKind; cleared: boolean },
  language: Language,
): Content {
  const { kind, cleared } = alarm;
  const data = (event.data ?? {}) as Partial<AlarmData>;
  const { labels, ...words } = WORDS[language];
  const wording = alarmWording(kind, language, data);
  const about = (['sink', 'source', 'route'] as const).map((key) => ({
    label: words.about[key],
    value: oneLine(data[key]),
  }));
  const names = joined(', ', ...about.map(({ value }) => value));
  const banner = cleared ? words.allClear : words.alarm;
  const title = cleared ? wording.cleared : wording.title;
  const common = {
    subject: joined(' ', `${banner}: ${title}`, names && `(${names})`),
    banner,
    headlines: [title, names],
    thread: ['alarm', kind, data.incident ?? event.id],
  };
  const facts = [...about, { label: labels.since, value: instantText(data.since, language) }];
  if (cleared) {
    const end = { label: labels.cleared, value: instantText(data.clearedAt, language) };
    return { ...common, tone: 'good', explanation: wording.afterwards.replaceAll('`', ''), facts: [...facts, end] };
  }
  const count = typeof data.count === 'number' && countText(kind, data.count, language);
  const causes = likelyCausesOf({ ...data, alarm: kind }, language);
  const rides = Array.isArray(data.rides) ? data.rides.filter((ride) => isJsonObject(ride)) : [];
  const unnamed = rides.length > 0 && typeof data.count === 'number' ? data.count - rides.length : 0;
  const rideLines = rides.map((ride) => alarmRideText(ride, language));
  if (unnamed > 0) rideLines.push(words.more(numberText(unnamed, language)));
  return {
    ...common,
    tone: 'bad',
    notices: data.updatedAt ? [words.update] : undefined,
    explanation: wording.meaning,
    facts: [
      ...facts,
      { label: wording.counts, value: count },
      { label: labels.reason, value: oneLine(reasonText(data.codedReason ?? data.reason ?? '', language), 1000) },
      { label: labels.ids, value: rides.length === 0 && linesOf(data.ids).join(', ') },
    ],
    sections: [
      { heading: words.rides, items: rideLines },
      { heading: words.advice, items: wording.advice, steps: true },
      { heading: words.causes, items: causes },
    ],
  };
}
