import { setTimeout as sleep } from 'node:timers/promises';
import type { Random } from '../../../src/cli/simulator/random.ts';
import { until } from '../../support/until.ts';
import { RECONCILE_EVERY_MS } from '../config.ts';
import type { Rig } from '../rig.ts';
import { aWhile, cutReplies, type FaultKind, type FaultKinds } from './fault.ts';

const MAX_LAG_MS = RECONCILE_EVERY_MS * 0.4;
const API_RETRYING_AFTER_MS = 3000;
/** What the campaign allows for a problem that shows "as soon as it is found". */
const SEARCH_MS = 5000;

const ofApi = (run: (rig: Rig, random: Random) => Promise<void>): FaultKind => ({
  plan: (rig, random) => ({ targets: [rig.district.api], run: () => run(rig, random) }),
});

const ofTimetable = (run: (rig: Rig, random: Random) => Promise<void>): FaultKind => ({
  plan: (rig, random) => ({ targets: [rig.district], run: () => run(rig, random) }),
});

/** Moves a trip to the other line and by five minutes, and leaves it to the webhook to say so. */
export function changeTimetable({ district, traffic }: Rig): void {
  const trip = district.nextTrip();
  trip.line = trip.line === 'R7' ? 'R8' : 'R7';
  trip.startsAt += 5;
  district.offerTimetable();
  traffic.announceTimetable();
}

/** Waits as a person would until the health names the problem, or for so long that the checker holds that against it. */
export function awaitProblem({ admin }: Rig, code: string, what: string): Promise<void> {
  const isNamed = () => admin.problems.some((problem) => problem.code === code);
  return admin.during(what, SEARCH_MS, () => until(code, isNamed, 2 * SEARCH_MS).catch(() => {}));
}

export const SOURCE_FAULTS: FaultKinds = {
  'cut-sender': { plan: ({ front }, random) => ({ targets: [front], run: () => cutReplies(front, random) }) },
  'lose-webhooks': ofApi(async ({ traffic, admin }, random) => {
    traffic.losesWebhooks = true;
    await aWhile(random);
    traffic.losesWebhooks = false;
    await admin.reconcile();
  }),
  'api-lags': ofApi(async ({ district: { api } }, random) => {
    // It falls behind by standing still, so it never shows an older state after a newer one.
    api.faults.frozenAt = performance.now();
    api.faults.lagMs = MAX_LAG_MS;
    await sleep(MAX_LAG_MS - 200).then(() => {
      api.faults.lagMs = Math.min(MAX_LAG_MS, performance.now() - Number(api.faults.frozenAt));
      api.faults.frozenAt = undefined;
    });
    await aWhile(random, RECONCILE_EVERY_MS, 2 * RECONCILE_EVERY_MS);
    api.faults.lagMs = undefined;
  }),
  'api-fails': ofApi(async ({ district: { api }, admin }, random) => {
    api.faults.refuse = 'INTERNAL';
    const { requests } = api.counters;
    await until('a request to the API', () => api.counters.requests > requests, 120_000);
    await admin.during('the API was failing', API_RETRYING_AFTER_MS, () => aWhile(random, 1000, 9000));
    api.faults.refuse = undefined;
  }),

  'new-timetable': ofTimetable(async (rig) => changeTimetable(rig)),
  'broken-timetable': ofTimetable(async ({ district, traffic, admin }, random) => {
    const whole = await district.feed;
    district.feed = Promise.resolve(whole.subarray(0, 100 + random.below(whole.length - 200)));
    const result = await admin.refreshFeed();
    if (result !== 'rejected') throw new Error(`a cut-off timetable was ${result}`);
    await admin.during('the timetable was rejected', undefined, () => aWhile(random, 500, 2000));
    district.offerTimetable();
    traffic.announceTimetable();
  }),
  'trip-missing': ofTimetable(async (rig, random) => {
    const { district, traffic, admin } = rig;
    const trip = district.nextTrip();
    const isBooked = rig.hasOpenRide(({ tripId }) => tripId === trip.id);
    district.offerTimetable(trip);
    await admin.refreshFeed();
    if (isBooked) await awaitProblem(rig, 'booking_in_doubt', `${trip.id} had left the timetable`);
    await aWhile(random);
    district.offerTimetable();
    traffic.announceTimetable();
  }),
};
