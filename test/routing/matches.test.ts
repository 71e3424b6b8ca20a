import { expect, test } from 'vitest';
import { coded } from '../../src/events/wording/reasons.ts';
import { BASE, errorsOf, load } from '../gateway/config/load.ts';

const config = (when: string) =>
  `${BASE}  - ${JSON.stringify({ name: 'r', from: 'musterstadt', events: 'booking.*', to: 'archive', when })}`;

async function judge(when: string, data: object) {
  const [route] = (await load(config(when))).routes;
  const event = { source: 'musterstadt', type: 'booking.created', origin: 'webhook', data };
  return route.test(event as any);
}

test.each([
  ['data.status.matches("(?i)bus")', 'Rufbus', true],
  ['data.status.matches("(?i)^übach$")', 'ÜBACH', true],
  ['data.status.matches("^bus")', 'Rufbus', false],
  [String.raw`data.status.matches(r"^\p{Lu}")`, 'Übach', true],
  [String.raw`data.status.matches(r"^\p{Lu}")`, 'übach', false],
  [String.raw`data.status.matches(r"\A[[:alpha:]]+\z")`, 'Bus', true],
  [String.raw`data.status.matches(r"^\Q7.\E(?P<rest>\d+)$")`, '7.40', true],
  ['data.status.matches("^.$")', '🚌', true],
  ['data.status.matches("^(a+)+$")', `${'a'.repeat(100)}!`, false],
  ['matches(data.status, "(?i)BUS")', 'bus', true],
  ['"bus".matches(data.status)', '(?i)BUS', true],
  ['( (data.status + ".matches(") ) // matches(\n . matches ("(?i)^BUS.MATCHES")', 'bus', true],
  ['[data.status].exists(x, (x.matches("(?i)B") ? "U" : "-").matches("(?i)u"))', 'bus', true],
  ['{"matches": data.status}.matches.matches("(?i)BUS")', 'bus', true],
])('%s, for %s, is %s', async (when, status, expected) => {
  const result = await judge(when, { status });
  expect([result.matches, 'failed' in result]).toEqual([expected, false]);
});

test.each(['(?=bus)', String.raw`(a)\1`, '('])('%s is refused at load, with the cause', async (pattern) => {
  expect(await errorsOf(config(`data.status.matches(r"${pattern}")`))).toEqual([
    expect.stringMatching(/is not a regular expression in RE2's syntax: \w/),
  ]);
});

test('a failure quotes the condition as it was written, and no value', async () => {
  expect(await judge('"x".matches(data.status)', { status: '(secret' })).toEqual({
    matches: false,
    failed: true,
    reason: coded('when_bad_value'),
  });
  expect(await judge('raw.data.seats.matches("2")', { seats: 2 })).toMatchObject({
    reason: { params: { part: expect.stringContaining('raw.data.seats.matches("2")') } },
  });
});
