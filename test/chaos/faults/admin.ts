// What an administrator does to a running gateway.

import { join } from 'node:path';
import type { Random } from '../../../src/cli/simulator/random.ts';
import { until } from '../../support/until.ts';
import type { Rig } from '../rig.ts';
import { aWhile, type FaultKinds } from './fault.ts';
import { awaitProblem, changeTimetable } from './sources.ts';

/** As docs/backup.md has it. Traffic goes on after the backup, so the restore takes events away. */
async function backUpAndRestore(rig: Rig, random: Random): Promise<void> {
  const { nodes, admin, traffic } = rig;
  const file = join(rig.configDir, 'backup');
  const from = performance.now();
  await nodes[0].command('backup', file);
  if (random.chance(0.5)) changeTimetable(rig);
  await aWhile(random, 1000);
  await Promise.all(nodes.map((node) => node.stop('SIGTERM')));
  await nodes[0].command('restore', file, '--replace');
  const resent = traffic.resendSince(from);
  await Promise.all(nodes.map((node) => node.start()));
  rig.restores.push({ from, until: performance.now() });

  await until('the events that were sent again', () => resent.every(({ acknowledgedAt }) => acknowledgedAt), 120_000);
  await admin.reconcile();
  for (const sink of Object.keys(rig.sinks)) await admin.post(`/sinks/${sink}/resume`);
  // A `reroute` may have run after the backup.
  await admin.post('/reroute');
}

export const ADMIN_FAULTS: FaultKinds = {
  'new-rules': {
    plan: (rig) => ({
      targets: [rig.district, ...rig.nodes],
      async run() {
        const { district } = rig;
        const [before, after] = [district.vanTrip, district.nextTrip().id];
        const movesRides = rig.hasOpenRide(
          ({ tripId = '', transportMode }) =>
            transportMode === 'BUS' && (tripId === before) !== (tripId === after) && district.lineOf(tripId) === 'R7',
        );
        district.vanTrip = after;
        for (const node of rig.nodes) await node.reload();
        if (movesRides) await awaitProblem(rig, 'bookings_misplaced', 'rides were elsewhere than the new rules say');
      },
      afterwards: () => rig.admin.post('/reroute'),
    }),
  },
  replay: {
    plan: ({ admin }) => ({ targets: [admin], run: () => admin.post('/replay', { since: '10s' }) }),
  },
  'replay-current': {
    plan({ admin, remotes }, random) {
      const sink = random.pick(Object.keys(remotes));
      const source = random.pick(['musterstadt', 'praxis']);
      return { targets: [admin], run: () => admin.post('/replay', { current: true, sink, source }) };
    },
  },
  restore: {
    plan: (rig, random) => ({
      targets: [rig.store, rig.district, ...rig.nodes],
      run: () => backUpAndRestore(rig, random),
    }),
  },
};
