import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { runCampaign } from './campaign.ts';
import { check } from './checker.ts';

/** The rules that a campaign finds broken, on a copy of the build in which `from` is replaced. */
async function rulesBrokenBy(patch: { from: string; to: string }, rounds: string[][], onTestFinished) {
  const copy = mkdtempSync(join(tmpdir(), 'weiche-broken-'));
  onTestFinished(() => rmSync(copy, { recursive: true }));
  for (const name of ['dist', 'package.json']) cpSync(name, join(copy, name), { recursive: true });
  symlinkSync(resolve('node_modules'), join(copy, 'node_modules'));
  const chunks = readdirSync(join(copy, 'dist/chunks')).map((name) => join(copy, 'dist/chunks', name));
  const path = chunks.find((chunk) => patch.from.test(readFileSync(chunk, 'utf8')));
  if (!path) throw new Error(`The build no longer holds ${patch.from}`);
  writeFileSync(path, readFileSync(path, 'utf8').replace(patch.from, patch.to));
  const run = { seed: 'broken', rate: 40, events: 200, rounds, bin: join(copy, 'dist/cli/main.js') };
  const { violations } = await runCampaign({ ...run, store: 'managed' }, onTestFinished);
  return violations.map(({ rule }) => rule);
}

test.concurrent('a gateway that acknowledges before it writes is caught losing events', async ({
  expect,
  onTestFinished,
}) => {
  const patch = { from: /this\.\s*#queue\.\s*push\(\s*pending\s*\);/, to: "$& resolve('written');" };
  expect(await rulesBrokenBy(patch, [['kill-both']], onTestFinished)).toContain('lost');
});

test.concurrent('a gateway without the order rule is caught ending on stale states', async ({
  expect,
  onTestFinished,
}) => {
  const patch = {
    from: /if\(\s*newer\.\s*length>\s*0\)\s*return planOvertaken/,
    to: 'if (false) return planOvertaken',
  };
  expect(await rulesBrokenBy(patch, [], onTestFinished)).toContain('stale by last message');
});

const event = (step: number, type: string, state: string) => ({ subject: 'b', type, occurredAt: 't', step, state });
const created = { ...event(0, 'booking.created', 'open'), id: 'a', sequence: 1 };
const canceled = { ...event(1, 'booking.canceled', 'canceled'), id: 'b', sequence: 2 };

test.each([
  ['both in order', { taken: [created, canceled] }, []],
  ['a copy, and the newest after it', { taken: [created, canceled, created, canceled] }, []],
  ['an overtaken event left out', { taken: [canceled], order: [canceled, created] }, []],
  ['a refusal kept as a dead letter', { taken: [created], refused: [canceled], dead: ['b'] }, []],
  ['a punctual event left out', { taken: [canceled] }, ['lost']],
  ['nothing', { taken: [], order: [canceled, created] }, ['lost', 'lost']],
  ['a refusal forgotten', { taken: [created], refused: [canceled] }, ['lost']],
  ['a dead letter of its own accord', { taken: [created, canceled], dead: ['a'] }, ['dead letter without a refusal']],
  ['an old copy last', { taken: [created, canceled, created] }, ['stale by last message']],
  ['sequences that tie', { taken: [created, { ...canceled, sequence: 1 }] }, ['stale by sequence']],
  ['a swap', { taken: [canceled, created, canceled] }, ['out of order']],
  ['a renamed copy', { taken: [created, canceled, { ...canceled, id: 'c' }] }, ['copy with another id']],
  ['a shared id', { taken: [created, { ...canceled, id: 'a' }] }, ['id of two events']],
  ['an invention', { taken: [{ ...created, occurredAt: 'u', id: 'c' }, created, canceled] }, ['never sent']],
])('the checker judges %s', (_, { order = [created, canceled], ...sink }: any, rules) => {
  const sent = [created, canceled].map((one) => {
    const at = order.indexOf(one) * 10;
    return { ...one, isMailed: false, firstSentAt: at, acknowledgedAt: at + 1 };
  });
  const { violations } = check(sent, [{ name: 'sink', refused: [], dead: [], isRouted: () => true, ...sink }]);
  expect(violations.map(({ rule }) => rule)).toEqual(rules);
});
