import { test } from 'vitest';
import { runCampaign } from './campaign.ts';

const small = { seed: 'short', rate: 25, events: 100, isPlain: true };

test.concurrent('several nodes lose nothing through overlapping faults', async ({ expect, onTestFinished }) => {
  const faults = ['cut-redis', 'cut-sender', 'cut-sink', 'sink-partial', 'sink-rejects-one', 'reload', 'kill-redis'];
  const report = await runCampaign(
    { ...small, store: 'external', roles: ['receiver', 'worker'], rounds: [faults] },
    onTestFinished,
  );
  expect(report.violations).toEqual([]);
  expect(report.acknowledged).toBeGreaterThanOrEqual(small.events);
  expect(Object.values(report.tallies).reduce((sum, { dead }) => sum + dead, 0)).toBe(1);
});

test.concurrent('kill -9 under load loses nothing with the managed Redis', async ({ expect, onTestFinished }) => {
  const report = await runCampaign(
    { ...small, store: 'managed', rounds: [['kill-worker', 'torn-log']] },
    onTestFinished,
  );
  expect(report.violations).toEqual([]);
  expect(report.acknowledged).toBeGreaterThanOrEqual(small.events);
  expect(Object.values(report.complaints).join()).toContain('Cut an unfinished, unacknowledged write');
});

test.concurrent('without faults, the duplicates of the sender reach no sink', async ({ expect, onTestFinished }) => {
  const report = await runCampaign({ ...small, isPlain: false, store: 'managed', rounds: [] }, onTestFinished);
  expect(report.violations).toEqual([]);
  expect(report.statuses[200]).toBeGreaterThan(0);
  const duplicates = Object.values(report.tallies).map((tally) => tally.duplicates);
  expect(duplicates, Object.values(report.complaints).join('\n')).toEqual([0, 0, 0, 0, 0]);
});
