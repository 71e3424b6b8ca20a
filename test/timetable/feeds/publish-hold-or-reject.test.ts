import { expect, test } from 'vitest';
import { inEnglish } from '../../../src/events/wording/reasons.ts';
import { judgeFeed } from '../../../src/timetable/feeds/validity-rules.ts';

// Already 12 August in Berlin.
const now = Date.parse('2026-08-11T22:30:00Z');
const feed = (from: string, until: string, runningTrips = 100) => ({
  validFrom: `2026-${from}`,
  validUntil: `2026-${until}`,
  runningTrips,
});
const current = feed('01-01', '12-31');
const publish = (...warnings: string[]) => ({
  action: 'publish',
  warnings: warnings.map((w) => expect.stringContaining(w)),
});
const hold = (cause: string, until: string) => ({ action: 'hold', cause, until: `2026-${until}:00.000Z` });

test.each([
  ['valid today alone', feed('08-12', '08-12'), current, publish()],
  ['expired', feed('01-01', '08-11'), feed('01-01', '08-12'), { action: 'reject' }],
  ['expired like its predecessor', feed('01-01', '08-11'), feed('01-01', '08-11'), publish('predecessor')],
  ['expired, and the first', feed('01-01', '08-11'), undefined, publish('expired on 2026-08-11')],
  ['future', feed('11-01', '12-31'), current, hold('starts-in-future', '10-31T23:00')],
  ['future, after a gap', feed('11-01', '12-31'), feed('01-01', '08-31'), hold('starts-in-future', '08-31T22:00')],
  ['future, and the first', feed('11-01', '12-31'), undefined, publish('starts only')],
  ['future, after an expired one', feed('11-01', '12-31'), feed('01-01', '08-11'), publish('starts only')],
  ['future like its predecessor', feed('11-01', '12-31'), feed('11-01', '12-31'), publish('starts only')],
  ['half the trips', feed('01-01', '12-31', 50), current, publish()],
  ['under half', feed('01-01', '12-31', 49), current, hold('loses-trips', '08-12T22:30')],
  [
    'under half, on the last day',
    feed('01-01', '12-31', 49),
    feed('01-01', '08-12'),
    hold('loses-trips', '08-12T22:00'),
  ],
  ['under half of an expired one', feed('01-01', '12-31', 49), feed('01-01', '08-11'), publish('100 to 49')],
  ['under half, from tomorrow', feed('08-13', '12-31', 49), current, hold('loses-trips', '08-12T22:30')],
  ['under half, from November', feed('11-01', '12-31', 49), current, hold('starts-in-future', '10-31T23:00')],
])('%s', (_, candidate, published, verdict) => {
  const decision = judgeFeed(candidate, published, now);
  const warnings = 'warnings' in decision ? decision.warnings.map((each) => inEnglish(each)) : undefined;
  expect({ ...decision, warnings }).toMatchObject(verdict);
});

test('a hold ends when it said it would', () => {
  for (const candidate of [feed('01-01', '12-31', 1), feed('11-01', '12-31')]) {
    const until = Date.parse((judgeFeed(candidate, current, now) as any).until);
    expect([until - 1, until].map((time) => judgeFeed(candidate, current, time, now).action)).toEqual([
      'hold',
      'publish',
    ]);
  }
});
