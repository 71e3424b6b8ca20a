import { sinkHealth } from '../delivery/health.ts';
import type { Feeds } from '../feeds/feeds.ts';
import { deprecationNotes } from '../intake/api-for.ts';
import type { Reconciler } from '../reconcile/reconciler.ts';
import type { RedisAccess } from '../redis/open-redis.ts';
import { pingNotes } from '../store/pings.ts';
import type { Watch } from './watch.ts';
import { deprecationWatch, feedFault, reconciliationWatches } from './watches/api.ts';
import { countedWatches } from './watches/counted.ts';
import { memoryWatch } from './watches/memory.ts';
import type { Scene } from './watches/scene.ts';
import { signatureWatch } from './watches/signatures.ts';
import type { Silence } from './watches/silence.ts';
import { sinkWatches } from './watches/sinks.ts';

export interface Surveyed {
  redis: RedisAccess;
  feeds: Feeds;
  reconciler: Reconciler;
}

async function ofSinks(scene: Scene, feeds: Feeds): Promise<Watch[]> {
  const isFeed = new Set(feeds.sinks);
  const watches = (await sinkHealth(scene.store, Object.keys(scene.settings.sinks))).map(async (health) =>
    sinkWatches(scene, health, isFeed.has(health.sink) ? await feedFault(scene, feeds, health.sink) : undefined),
  );
  return (await Promise.all(watches)).flat();
}

async function ofSources(scene: Scene, reconciler: Reconciler): Promise<Watch[]> {
  const { store, settings } = scene;
  const [pings, deprecations] = await Promise.all([pingNotes(store).readAll(), deprecationNotes(store).readAll()]);
  const watches = Object.entries(settings.sources).map(async ([source, configured]) => {
    const hasApi = 'api' in configured && configured.api;
    return [
      signatureWatch(scene, source, pings.get(source)),
      ...(await reconciliationWatches(scene, reconciler, source)),
      ...(hasApi ? [deprecationWatch(scene, source, deprecations.get(source))] : []),
    ];
  });
  return (await Promise.all(watches)).flat();
}

/** Reads all that the configuration has Weiche watch. */
export async function survey(
  scene: Scene,
  { redis, feeds, reconciler }: Surveyed,
  silences: Silence[],
): Promise<Watch[]> {
  const [sinks, sources, memory] = await Promise.all([
    ofSinks(scene, feeds),
    ofSources(scene, reconciler),
    redis.memory(),
  ]);
  return [
    memoryWatch(scene, memory),
    ...sinks,
    ...sources,
    ...countedWatches(scene),
    ...silences.map((silence) => silence.watch(scene)),
  ].filter(({ concern }) => !scene.limits.disable.includes(concern.alarm));
}
