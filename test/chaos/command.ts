import { writeFileSync } from 'node:fs';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { Command, InvalidArgumentError, Option } from 'commander';
import { stopServers } from '../support/servers/process.ts';
import { planRounds, runCampaign } from './campaign.ts';
import { FAULTS } from './faults/registry.ts';
import { printReport, printRound } from './report.ts';
import { STORES } from './stores.ts';

const count = (flags: string, description: string, least: number, byDefault: number) =>
  new Option(flags, description).default(byDefault).argParser((text) => {
    if (!/^\d+$/.test(text) || Number(text) < least) throw new InvalidArgumentError(`Expected ${least} or more.`);
    return Number(text);
  });

const program = new Command('npm run chaos --')
  .description('Runs Weiche under load and faults on loopback, and checks what the sinks got.')
  .option('--seed <text>', 'decides the bookings, and the faults with their order and length', '1')
  .addOption(count('--events <count>', 'the least number of acknowledged events', 0, 100_000))
  .addOption(count('--faults <count>', 'the number of faults', 0, 300))
  .addOption(count('--overlap <count>', 'faults in one round, after each kind has come alone', 1, 15))
  .addOption(count('--rate <count>', 'events a second', 1, 150))
  .addOption(count('--patience <seconds>', 'how long the gateway may take to come right after a round', 0, 90))
  .addOption(count('--minutes <count>', 'give up after this time', 1, 40))
  .addOption(new Option('--kinds <kinds...>', 'only these faults').choices(Object.keys(FAULTS)))
  .addOption(
    new Option('--stores <stores...>', 'run side by side, sharing the events, faults and rate')
      .choices(Object.keys(STORES))
      .default(['external', 'managed']),
  )
  .option('--no-mount', 'fill the disk by a file size limit, even where a tmpfs could be mounted')
  .option('--json <file>', "also write the reports, with the nodes' warnings, to this file");

/** Tells whether the campaign passed. Handlers of the `exit` event take away whatever is still running. */
export async function main(): Promise<boolean> {
  const { stores, seed, events, faults, overlap, rate, patience, minutes, kinds, mount, json } = program.parse().opts();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));
  setTimeout(() => program.error(`Given up after ${minutes} minutes.`), minutes * 60_000).unref();
  const stalls = monitorEventLoopDelay();
  stalls.enable();
  const reports = await Promise.all(
    stores.map((store, index: number) => {
      const share = (total: number) => Math.floor((total + index) / stores.length);
      const run = { store, seed: `${seed}/${store}` };
      const rounds = planRounds({ ...run, faults: share(faults), overlap, kinds });
      if (rounds.length === 0 && share(faults) > 0) program.error(`None of these kinds applies to ${store}.`);
      return runCampaign({
        ...run,
        rounds,
        events: share(events),
        rate: rate / stores.length,
        // Short enough for a hang to outlast it.
        sinkTimeout: rounds.flat().some((kind) => kind.endsWith('-hangs')) ? '5s' : undefined,
        hasServers: true,
        hasClock: rounds.flat().includes('clock-jumps'),
        mounts: mount && rounds.flat().includes('full-disk'),
        patienceMs: patience * 1000,
        onRound: (round, violations) => printRound(store, round, violations),
      });
    }),
  ).finally(stopServers);
  // On an overloaded machine the campaign's own delays count against the gateway, and this figure shows it.
  console.log(`\nThe campaign's own process stalled for at most ${Math.round(stalls.max / 1e6)} ms.`);
  if (json) writeFileSync(json, JSON.stringify(reports, null, 2));
  return reports.map(printReport).every(Boolean);
}
