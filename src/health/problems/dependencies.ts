import type { Reconciler } from '../../bookings/reconcile/reconciler.ts';
import type { CommonSinkSettings } from '../../delivery/sinks/sink.ts';
import type { SourceSettings } from '../../intake/sources/registry.ts';
import type { Rules } from '../../routing/rules.ts';
import type { RedisAccess } from '../../store/redis/open-redis.ts';
import type { Store } from '../../store/store.ts';
import type { StoreIdentity } from '../../store/store-identity.ts';
import type { Tasks } from '../../store/tasks.ts';
import type { Feeds } from '../../timetable/feeds/feeds.ts';
import type { AlarmSettings } from '../alarms/settings.ts';

/** What problems are read from. */
export interface HealthDependencies {
  settings: {
    sources: Readonly<Record<string, SourceSettings>>;
    sinks: Readonly<Record<string, CommonSinkSettings>>;
    alarms: AlarmSettings;
    rulesVersion: string;
  };
  rules: Rules;
  redis: RedisAccess;
  store: Store;
  identity: StoreIdentity;
  tasks: Tasks;
  feeds: Feeds;
  reconciler: Reconciler;
}
