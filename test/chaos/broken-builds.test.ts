import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { test } from 'vitest';
import { runCampaign } from './campaign.ts';

type Patch = [from: RegExp, to: string];

const ACKNOWLEDGES_EARLY: Patch = [/this\.\s*#queue\.\s*push\(\s*pending\s*\);/, "$& resolve('written');"];
const NO_ORDER_RULE: Patch = [
  /if\(\s*newer\.\s*length>\s*0\)\s*return planOvertaken/,
  'if (false) return planOvertaken',
];
const NO_HANDOVER: Patch = [/isMovedBy\(\s*choice\d*,\s*oldFacts\s*\)\s*\{/, '$& return this.hasNoOperator;'];
const ALWAYS_WELL: Patch = [/problems\d*\[\s*0\s*\]\s*\?\.\s*severity\s*\?\?/, ''];

/** The rules that a campaign finds broken, on a copy of the build with these patches. */
async function rulesBrokenBy(patches: Patch[], plan: { rounds: string[][]; isPlain?: boolean }, onTestFinished) {
  const copy = mkdtempSync(join(tmpdir(), 'weiche-broken-'));
  onTestFinished(() => rmSync(copy, { recursive: true }));
  for (const name of [
    'dist/cli/main.js',
    'dist/chunks',
    'dist/timetable/gtfs/worker.js',
    'dist/admin/dashboard/assets',
    'package.json',
  ]) {
    cpSync(name, join(copy, name), { recursive: true });
  }
  symlinkSync(resolve('node_modules'), join(copy, 'node_modules'));
  const chunks = readdirSync(join(copy, 'dist/chunks')).map((name) => join(copy, 'dist/chunks', name));
  for (const [from, to] of patches) {
    const path = chunks.find((chunk) => from.test(readFileSync(chunk, 'utf8')));
    if (!path) throw new Error(`The build no longer holds ${from}`);
    writeFileSync(path, readFileSync(path, 'utf8').replace(from, to));
  }
  // There is no use in waiting for a broken build to come right.
  const run = { seed: 'broken', rate: 60, events: 200, ...plan, patienceMs: 0, bin: join(copy, 'dist/cli/main.js') };
  const { violations } = await runCampaign({ ...run, store: 'managed' }, onTestFinished);
  return violations.map(({ rule }) => rule);
}

test.concurrent('a gateway that acknowledges before it writes is caught losing events', async ({
  expect,
  onTestFinished,
}) => {
  expect(
    await rulesBrokenBy([ACKNOWLEDGES_EARLY], { rounds: [['kill-both']], isPlain: true }, onTestFinished),
  ).toContain('lost');
});

// To save time, one build has three defects. Each breaks a rule that the others do not.
test.concurrent('a gateway without the order rule, without handover and with a health that is always well is caught at each', async ({
  expect,
  onTestFinished,
}) => {
  const rules = await rulesBrokenBy(
    [NO_ORDER_RULE, NO_HANDOVER, ALWAYS_WELL],
    { rounds: [['broken-timetable']] },
    onTestFinished,
  );
  expect(rules).toContain('stale by last message');
  expect(rules).toContain('with a wrong operator');
  expect(rules).toContain('all is well, though it is not');
});
