import { test } from 'vitest';
import { runCampaign } from './campaign.ts';

test.concurrent.for(['sentinel', 'cluster'] as const)(
  '%s, with passwords and TLS: receivers and workers lose nothing when the primary is killed',
  async (store, { expect, onTestFinished }) => {
    const load = { seed: store, rate: 25, events: 100, isPlain: true };
    const report = await runCampaign(
      { ...load, store, roles: ['receiver', 'worker'], rounds: [['kill-primary']] },
      onTestFinished,
    );
    expect(report.violations).toEqual([]);
    expect(report.acknowledged).toBeGreaterThanOrEqual(load.events);
    expect(report.complaints['receiver-0'].join()).toContain('cannot be reached');
  },
);
