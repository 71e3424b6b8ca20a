import { Alarms } from '../alarms/alarms.ts';
import type { Config } from '../config/config.ts';
import { Feeds } from '../feeds/feeds.ts';
import type { Flow, FlowParts } from '../intake/flow.ts';
import { Intake } from '../intake/intake.ts';
import { Outbound } from '../outbound/outbound.ts';
import { Reconciler } from '../reconcile/reconciler.ts';
import { RideLookUps } from '../rides/look-ups.ts';
import { Rules } from '../routing/plan-rules.ts';
import type { SinkContext } from '../sinks/sink.ts';
import type { Core } from './core.ts';

/** All that is made from one configuration. Assembling starts nothing. */
export interface Parts extends Core, FlowParts {
  settings: Config;
  sinkContext: Omit<SinkContext, 'name'>;
  rides: RideLookUps;
  feeds: Feeds;
  reconciler: Reconciler;
  alarms: Alarms;
  flows: Flow[];
}

export function assemble(core: Core, settings: Config): Parts {
  const { baseDir, dataDir, instance, sources } = settings;
  const outbound = new Outbound(settings.outbound, baseDir);
  const rules = new Rules(settings.routes, settings.sinks);
  const shared = { ...core, settings, outbound, rules };
  const rides = new RideLookUps(shared);
  const intake = new Intake({
    ...shared,
    sources,
    lookUpRide: (source, data) => rides.lookUp(source, data),
  });
  const flowParts = { ...shared, intake, rides };
  const feeds = new Feeds(flowParts);
  const reconciler = new Reconciler(flowParts);
  const alarms = new Alarms({ ...flowParts, feeds, reconciler });
  const requestFeedRefresh = (sink: string) => feeds.requestRefresh(sink);
  const sinkContext = { baseDir, dataDir, instance, outbound, log: core.log, requestFeedRefresh };
  return { ...flowParts, sinkContext, feeds, reconciler, alarms, flows: [rides, feeds, reconciler, alarms] };
}
