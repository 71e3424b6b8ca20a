import { readCircumstances } from '../bookings/circumstances.ts';
import { confirmationLinks } from '../bookings/confirmations/links.ts';
import { Reconciler } from '../bookings/reconcile/reconciler.ts';
import { Rerouter } from '../bookings/rerouter.ts';
import type { SinkContext } from '../delivery/sinks/sink.ts';
import { Alarms } from '../health/alarms/alarms.ts';
import { Heartbeat } from '../health/heartbeat.ts';
import { Intake } from '../intake/intake.ts';
import { senderOf } from '../intake/sources/registry.ts';
import { Outbound } from '../platform/outbound/outbound.ts';
import { Rules } from '../routing/rules.ts';
import type { Schedule } from '../store/tasks.ts';
import { Feeds } from '../timetable/feeds/feeds.ts';
import { RideLookUps } from '../timetable/rides/look-ups.ts';
import type { Config } from './config/schema.ts';
import type { Core } from './core.ts';

/** A service with background work. A reload stops it and makes a new one. */
interface BackgroundService {
  readonly schedules?: readonly Schedule[];
  /** On a worker: registers its task handlers and starts its periodic checks. */
  startWorking(): void;
  /** On a worker, once Redis is reachable after a start, a reload or a lost store: requests what is due at once. */
  catchUp?(): Promise<void>;
  /** Aborts its work and waits for it. It may never have been started. */
  stop(): Promise<void>;
}

/** The core, and all that is made from one configuration. */
export interface Services extends Core {
  settings: Config;
  outbound: Outbound;
  rules: Rules;
  intake: Intake;
  sinkContext: Omit<SinkContext, 'name'>;
  rides: RideLookUps;
  feeds: Feeds;
  reconciler: Reconciler;
  rerouter: Rerouter;
  alarms: Alarms;
  background: BackgroundService[];
}

/** Starts nothing, so commands use it too. */
export function createServices(core: Core, settings: Config): Services {
  const { redis, store, committer, budget, tasks, log } = core;
  const { baseDir, dataDir, instance, sources } = settings;
  const outbound = new Outbound(settings.outbound, baseDir);
  const personalSources = Object.entries(sources).flatMap(([name, source]) =>
    senderOf(source).withoutPersonalData ? name : [],
  );
  const rules = new Rules(settings.routes, settings.sinks, settings.operators, new Set(personalSources));
  const rides = new RideLookUps({ settings, rules, store, tasks, outbound, log });
  const lookUpRide = (source: string, data: unknown) => rides.lookUp(source, data);
  const intake = new Intake({ sources, rules, lookUpRide, committer, log });
  const feeds = new Feeds({ settings, rules, intake, store, tasks, outbound, log });
  const reconciler = new Reconciler({ settings, rules, intake, rides, redis, store, tasks, outbound, log });
  const rerouter = new Rerouter({ sources: Object.keys(sources), rules, intake, rides, store, tasks, log });
  const alarms = new Alarms({
    settings,
    rules,
    intake,
    feeds,
    reconciler,
    store,
    identity: core.identity,
    tasks,
    redis,
    log,
  });
  const heartbeat = new Heartbeat({ settings, alarms, store, committer, budget, tasks, outbound, log });
  const requestFeedRefresh = (sink: string) => feeds.requestRefresh(sink);
  const sinkContext: Services['sinkContext'] = {
    ...{ baseDir, dataDir, instance, publicUrl: settings.publicUrl, outbound, log, requestFeedRefresh },
    circumstancesOf: async (sink, event, language) => ({
      ...(await readCircumstances({ settings, rules, store, log }, sink, event)),
      links: await confirmationLinks({ settings, rules, store }, sink, event, language),
    }),
  };
  const background = [rides, feeds, reconciler, rerouter, alarms, heartbeat];
  return {
    ...core,
    settings,
    outbound,
    rules,
    intake,
    sinkContext,
    rides,
    feeds,
    reconciler,
    rerouter,
    alarms,
    background,
  };
}
