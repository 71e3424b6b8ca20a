import { expect, test } from 'vitest';
import { tokenOf } from '../../bookings/boards/support.ts';
import { errorsOf, warningsOf } from './load.ts';

const [ONE, OTHER] = [tokenOf('one'), tokenOf('other')];
const SINKS = {
  board: { type: 'board', token: ONE },
  mail: { type: 'email', smtp: 'smtp://mail.example:587', from: 'a@example.org', to: 'b@example.org' },
  push: { type: 'http', url: 'https://ntfy.example/taxi', format: 'ntfy' },
  json: { type: 'http', url: 'https://taxi.example' },
};
const sources = { town: { type: 'rufbusle', secret: 's' } };
const PUBLIC = { publicUrl: 'https://weiche.example' };

test.each([
  [{ token: 'short' }, 'at least 32 random'],
  [{ token: 'ab'.repeat(20) }, 'at least 32 random'],
  [{ token: `${OTHER}/` }, 'at least 32 random'],
  [{ token: [] }, 'at least one token'],
  [{ token: ONE }, '"token" of the board "board" has the same token'],
  [{ token: OTHER, readToken: OTHER }, '"token" of the board "second" has the same token'],
])('a board with %j does not load', async (tokens, message) => {
  const sinks = { board: SINKS.board, second: { type: 'board', ...tokens } };
  const routes = [{ name: 'all', events: 'booking.*', to: ['board', 'second'] }];
  const errors = await errorsOf(JSON.stringify({ sources, sinks, routes }));
  expect(errors).toEqual([expect.stringContaining(message)]);
  for (const token of [ONE, OTHER]) expect(errors[0]).not.toContain(token);
});

test("a board cannot have a feed's token", async () => {
  const sinks = { board: SINKS.board, timetable: { type: 'gtfs', url: 'https://town.example/gtfs.zip', token: ONE } };
  const routes = [{ name: 'all', events: 'booking.*', to: 'board' }];
  const errors = await errorsOf(JSON.stringify({ sources, sinks, routes }));
  expect(errors).toEqual([expect.stringContaining('the feed "timetable" has the same token')]);
});

test('alarms and lists cannot be sent to a board', async () => {
  const operators = [{ name: 'taxi', to: 'board', rideList: { at: '18:00', to: 'board' } }];
  const routes = [{ name: 'alarms', events: 'gateway.*', to: 'board' }];
  const errors = await errorsOf(JSON.stringify({ sources, sinks: SINKS, operators, routes }));
  expect(errors).toEqual([expect.stringContaining('another sink'), expect.stringContaining('this route takes none')]);
});

test.each([
  ['include', undefined, 1],
  ['include', '7d', 0],
  ['omit', undefined, 0],
])(
  'a board with personalData: %s and a retention of %s gives %i warnings of it',
  async (personalData, personalDataRetention, count) => {
    const sinks = { board: { ...SINKS.board, personalData } };
    const routes = [{ name: 'all', events: 'booking.*', to: 'board' }];
    const warnings = await warningsOf(JSON.stringify({ sources, sinks, routes, personalDataRetention }));
    expect(warnings).toEqual(Array(count).fill(expect.stringContaining('set "personalDataRetention"')));
  },
);

test.each([
  ['board', {}, []],
  ['mail', PUBLIC, []],
  ['push', PUBLIC, []],
  ['mail', {}, ['without "publicUrl"']],
  ['json', PUBLIC, ['nowhere to confirm']],
  ['shared', PUBLIC, ['nowhere to confirm']],
])('confirmWithin through the sink %s with %j warns of %j', async (to, more, expected) => {
  const operators = [
    { name: 'taxi', when: 'data.seats > 1', to, confirmWithin: '30m' },
    { name: 'bus', to: 'shared' },
  ];
  const sinks = { ...SINKS, shared: SINKS.mail };
  const warnings = await warningsOf(JSON.stringify({ sources, sinks, operators, ...more }));
  expect(warnings.filter((warning) => warning.includes('confirm'))).toEqual(
    expected.map((text) => expect.stringContaining(text)),
  );
});
