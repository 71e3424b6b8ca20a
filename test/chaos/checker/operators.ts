// Guarantee 7: every open booking is with the right operator and with no other, and whoever was told hears of its end.

import {
  bySubject,
  endings,
  type Facts,
  type Held,
  type Sent,
  type SinkRecord,
  storyOf,
  type Violation,
} from './records.ts';

/** The timetable and the rules as they stand. */
export interface Circumstances {
  lineOf(tripId: string): string;
  departureOf(tripId: string, rideDate: string): string;
  /** The van drives it, besides line R8. */
  vanTrip: string;
}

/** The operators of ../config.ts, written a second time. */
function rightSinks({ tripId, transportMode, service }: Facts, { lineOf, vanTrip }: Circumstances): string[] {
  if (transportMode === 'TAXI' || service === 'Hausbesuch') return ['taxi', 'board'];
  return tripId && (lineOf(tripId) === 'R8' || tripId === vanTrip) ? ['van'] : ['bus'];
}

/** The rule that a sink breaks by ending on `held`, if any. */
function brokenRule(held: Held, newest: Sent, isRightSink: boolean, departure: string | undefined) {
  const isNewest = held.step === newest.step && held.state === newest.state;
  if (newest.state !== 'open') return held.isWithdrawn || isNewest ? undefined : 'not told of the end';
  if (!isRightSink) return held.isWithdrawn ? undefined : 'with a wrong operator';
  if (held.isWithdrawn) return 'not with its operator';
  return isNewest && held.departure === departure ? undefined : 'stale at its operator';
}

/** `newest` holds the last event of each booking to be judged, and `sinks` are those of the operators. */
export function checkOperators(newest: Sent[], sinks: SinkRecord[], circumstances: Circumstances) {
  const indexed = sinks.map(({ name, taken, rows }) => ({ name, takenOf: bySubject(taken), rowsOf: bySubject(rows) }));
  return newest.flatMap((event) => {
    const { subject, state, step, facts } = event;
    const violations: (Violation & { subject: string })[] = [];
    const right = state === 'open' ? rightSinks(facts, circumstances) : [];
    const departure = facts.tripId && circumstances.departureOf(facts.tripId, facts.rideDate as string);
    let isEndKnown = false;
    for (const { name, takenOf, rowsOf } of indexed) {
      const [taken = [], rows = []] = [takenOf.get(subject), rowsOf.get(subject)];
      const violate = (rule: string, how: string) => {
        const detail = `${name} ${subject}, ${how}: it is ${state} #${step} ${right}; ${storyOf(taken)}`;
        violations.push({ rule, subject, detail });
      };
      if (right.includes(name) && taken.length + rows.length === 0) violate('not with its operator', 'never told');
      for (const [consumer, kept] of endings(taken, rows)) {
        const rule = kept.map((held) => brokenRule(held, event, right.includes(name), departure)).find(Boolean);
        if (rule) violate(rule, `by ${consumer}`);
        isEndKnown ||= kept.some(({ isWithdrawn }) => !isWithdrawn);
      }
    }
    if (state !== 'open' && !isEndKnown) {
      violations.push({
        rule: 'not told of the end',
        subject,
        detail: `no operator knows that ${subject} is ${state}`,
      });
    }
    return violations;
  });
}
