import type { AlarmKind } from '../events/event-types.ts';
import { readinessProbe } from '../intake/readiness.ts';
import type { Logger } from '../platform/log.ts';
import { httpGet } from '../platform/outbound/http-get.ts';
import type { Outbound } from '../platform/outbound/outbound.ts';
import type { Committer } from '../store/committer.ts';
import type { MemoryBudget } from '../store/memory-budget.ts';
import { liveNodes } from '../store/monitoring/nodes.ts';
import type { Store } from '../store/store.ts';
import type { Schedule, Tasks } from '../store/tasks.ts';
import type { Alarms } from './alarms/alarms.ts';
import type { AlarmSettings } from './alarms/settings.ts';

const HEARTBEAT = 'heartbeat';
const TIMEOUTS = { headersMs: 10_000, idleMs: 10_000, totalMs: 10_000 };

/**
 * These alarms do not stop the heartbeat. They can stay open for days or months while all works as configured, and a monitor
 * that is red for so long would not show a real outage.
 */
const NOTICES: readonly AlarmKind[] = ['api_deprecated', 'booking_unrouted', 'reload_needed', 'store_lost'];

interface HeartbeatDependencies {
  settings: { alarms: Pick<AlarmSettings, 'heartbeat'> };
  alarms: Alarms;
  store: Store;
  committer: Committer;
  budget: MemoryBudget;
  tasks: Tasks;
  outbound: Outbound;
  log: Logger;
}

/** Calls an outside monitor while all is well, so that it notices when Weiche is down or in trouble. */
export class Heartbeat {
  readonly schedules: Schedule[];
  #stopHandler: (() => Promise<void>) | undefined;
  #lastFailure: string | undefined;

  constructor(private readonly dependencies: HeartbeatDependencies) {
    const { heartbeat } = dependencies.settings.alarms;
    this.schedules = heartbeat ? [{ kind: HEARTBEAT, key: '', repeat: { every: heartbeat.every } }] : [];
  }

  startWorking(): void {
    this.#stopHandler = this.dependencies.tasks.handle(HEARTBEAT, (_key, signal) => this.#beat(signal));
  }

  async catchUp(): Promise<void> {
    if (this.schedules.length > 0) await this.dependencies.tasks.request(HEARTBEAT, '');
  }

  async stop(): Promise<void> {
    await this.#stopHandler?.();
  }

  async #isAllWell(): Promise<boolean> {
    const { alarms, store, committer, budget } = this.dependencies;
    // If alarms cannot be checked, this throws. Having no open alarm would prove nothing then.
    await alarms.check();
    const [open, nodes, whyNotReady] = await Promise.all([
      alarms.open(),
      liveNodes(store),
      readinessProbe(committer, budget)(),
    ]);
    const hasReceiver = nodes.some(({ roles }) => roles.includes('receiver'));
    return open.every(({ alarm }) => NOTICES.includes(alarm)) && !whyNotReady && budget.hasRoom && hasReceiver;
  }

  async #beat(signal: AbortSignal): Promise<void> {
    const { settings, outbound, log } = this.dependencies;
    const { heartbeat } = settings.alarms;
    if (!heartbeat || !(await this.#isAllWell())) return;
    signal.throwIfAborted();
    const request = { url: heartbeat.url, dispatcher: await outbound.dispatcher(), timeouts: TIMEOUTS, signal };
    // The URL is a secret. The errors of `httpGet` name no more of it than its origin.
    const reason = await httpGet(request, async ({ status }) => (status < 300 ? undefined : `HTTP ${status}`)).catch(
      (error: Error) => error.message,
    );
    if (reason === this.#lastFailure || signal.aborted) return;
    this.#lastFailure = reason;
    if (reason) log.warn({ reason }, 'the heartbeat URL could not be called');
    else log.info('the heartbeat URL answers again');
  }
}
