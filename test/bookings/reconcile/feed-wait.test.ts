import { expect, test } from 'vitest';
import { readState, STATE_TOPIC } from '../../../src/bookings/reconcile/state.ts';
import { Documents } from '../../../src/store/documents.ts';
import { district, QUIET, SOURCE, typesOf } from './district.ts';

const file = (name: string) => ({ type: 'file', path: `${name}.jsonl` });

/** Only operators take its bookings, and one booking of line R7 exists. The API has no feed yet. */
async function withoutFeed(when = 'ride.line == "R7"') {
  const world = await district({
    // Midnight has always passed, so the list that was last due is the one for tomorrow.
    source: { rideList: { at: '00:00' } },
    sinks: { taxi: file('taxi'), bus: file('bus'), timetable: { type: 'gtfs', source: SOURCE } },
    operators: [
      { name: 'taxi', when, to: 'taxi' },
      { name: 'bus', to: 'bus' },
    ],
    archives: 'rides.listed',
    routes: [{ name: 'refetch', events: 'feed.updated', to: 'timetable' }],
  });
  world.rufbusle.feed = undefined;
  world.rufbusle.book({ tripId: 'trp_R7_0740', seats: 1 }, QUIET);
  await world.start({ waitsForRun: false });
  const at = async (sink: string) => world.heard().then(() => typesOf(world.weiche.lines(`${sink}.jsonl`)));
  const untilWaiting = () => expect.poll(async () => (await world.status()).waitsForFeedUntil).toBeDefined();
  return { ...world, at, untilWaiting };
}

test('a first run and the ride list wait for the feed, say so, and go on when it comes', async () => {
  const { rufbusle, weiche, run, fire, heard, status, at, untilWaiting } = await withoutFeed();
  await untilWaiting();
  await fire('ride-list');
  await expect(run()).rejects.toThrow(/waits for the feed.*or in 1[45] min/);
  expect((await weiche.cli('status')).stdout).toContain('waits for the feed');
  expect(rufbusle.api.counters.bookingPages).toBe(0);
  expect(await heard()).toEqual([]);

  rufbusle.updateFeed();
  await expect.poll(heard).toMatchObject([{ data: { reconciliation: 'fresh', totals: { bookings: 1 } } }]);
  expect([await at('taxi'), await at('bus')]).toEqual([['created'], []]);
  expect((await status()).waitsForFeedUntil).toBeUndefined();
});

test('the wait holds up no stop, and ends after 15 minutes in all', async () => {
  const { parts, start, stop, at, untilWaiting } = await withoutFeed();
  await untilWaiting();
  await stop();
  const state = await readState(parts.store, SOURCE);
  expect(state.waitsForFeedUntil).toBe(state.since + 15 * 60_000);
  await new Documents(parts.store, STATE_TOPIC).write(SOURCE, { ...state, since: Date.now() - 15 * 60_000 + 2000 });
  await start();
  expect([await at('taxi'), await at('bus')]).toEqual([[], ['created']]);
  await expect.poll(() => parts.alarms.open(), { timeout: 15_000 }).toMatchObject([{ alarm: 'booking_unassigned' }]);
});

test('conditions that do not read the ride make it wait for nothing', async () => {
  const { at } = await withoutFeed('data.seats == 1');
  await expect.poll(() => at('taxi')).toEqual(['created']);
});

test('a source whose bookings only operators take is reconciled', async () => {
  const { rufbusle, weiche, start } = await district({
    sinks: { bus: file('bus') },
    operators: [{ name: 'bus', to: 'bus' }],
    archives: 'gateway.*',
  });
  rufbusle.book({}, QUIET);
  await start();
  await expect.poll(() => typesOf(weiche.lines('bus.jsonl'))).toEqual(['created']);
});
