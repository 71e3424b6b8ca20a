// A board is read from the store, so its sink sends nothing anywhere. What it shows is tested in bookings/boards/.

import { expect, test } from 'vitest';
import { tokenOf } from '../../bookings/boards/support.ts';
import { aDelivery } from '../../support/events.ts';
import { deliver, expectDiscreet, openTestSink } from './contract.ts';

const secrets = [tokenOf('board'), tokenOf('calendar')];
const settings = { type: 'board', token: secrets[0], readToken: secrets[1] };

test('previewing and probing show no token', async () => {
  await expectDiscreet(await openTestSink(settings), { settings, secrets });
});

test('it has one outcome for each message, and says what the board does not show', async () => {
  const fields = [{}, { test: true }, { type: 'feed.updated', state: undefined }, { data: {} }] as const;
  expect(await deliver(await openTestSink(settings), ...fields.map(aDelivery))).toEqual([
    { status: 'delivered' },
    { status: 'delivered', note: expect.stringContaining('no samples') },
    { status: 'delivered', note: expect.stringContaining('only bookings') },
    { status: 'refused', reason: expect.stringContaining('no readable date') },
  ]);
});

test('its probe warns of an address without https', async () => {
  const sink = await openTestSink(settings, { publicUrl: 'http://weiche.example' });
  expect(await sink.probe()).toMatchObject({ ok: true, isWarning: true });
});
