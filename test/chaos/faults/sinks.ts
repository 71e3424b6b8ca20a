import type { Random } from '../../../src/cli/simulator/random.ts';
import { until } from '../../support/until.ts';
import { BACKLOG_OLD_AFTER_MS } from '../config.ts';
import type { ServerSink } from '../server-sinks.ts';
import type { Mood, RemoteSink } from '../sinks.ts';
import { aWhile, type FaultKind, type FaultKinds } from './fault.ts';

const anOutage = (random: Random) => aWhile(random, 1000, 8000);

const ofSink = (run: (sink: RemoteSink, random: Random) => Promise<void>, except?: string): FaultKind => ({
  plan({ remotes }, random) {
    const sink = remotes[random.pick(Object.keys(remotes).filter((name) => name !== except))];
    return { targets: [sink], run: () => run(sink, random) };
  },
});

const inMood = (mood: Mood, except?: string) =>
  ofSink(async ({ inbox }, random) => {
    inbox.mood = mood;
    await anOutage(random);
    inbox.mood = 'well';
  }, except);

const singleOut = (verdict: 'refused' | 'failed') =>
  ofSink(async ({ inbox }) => {
    inbox.singlesOut = verdict;
    await until('an event to single out', () => !inbox.singlesOut, 120_000);
  });

/** `end` follows when the server has been away for a while. */
const ofServer = (begin: (sink: ServerSink) => unknown, end: (sink: ServerSink) => Promise<void>): FaultKind => ({
  plan({ servers, admin }, random) {
    const name = random.pick(Object.keys(servers));
    async function run() {
      await begin(servers[name]);
      await admin.during(`${name} was away`, BACKLOG_OLD_AFTER_MS, () => anOutage(random));
      await end(servers[name]);
    }
    return { targets: [servers[name]], run };
  },
});

const crashOf = (name: string): FaultKind => ({
  plan: ({ servers }) => ({ targets: [servers[name]], run: async () => servers[name].crash?.() }),
});

export const SINK_FAULTS: FaultKinds = {
  'cut-sink': inMood('cut'),
  'sink-refuses': ofSink(async (sink, random) => {
    await sink.stop();
    await anOutage(random);
    await sink.start();
  }),
  'sink-hangs': inMood('hang', 'mail'),
  'sink-throttles': inMood('throttle'),
  'sink-partial': inMood('partial'),
  'sink-credentials': inMood('credentials'),
  'sink-rejects-one': singleOut('refused'),
  'sink-fails-one': singleOut('failed'),

  'server-refuses': ofServer(
    ({ relay }) => relay.stop(),
    ({ relay }) => relay.start(),
  ),
  'server-hangs': ofServer(
    ({ relay }) => relay.silence(true),
    async ({ relay }) => {
      // A connection that has lost bytes cannot go on.
      await relay.stop();
      relay.silence(false);
      await relay.start();
    },
  ),
  'kill-postgres': crashOf('postgres'),
  'kill-rabbitmq': crashOf('amqp'),
};
