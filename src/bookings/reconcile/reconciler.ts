import type { CommonSinkSettings } from '../../delivery/sinks/sink.ts';
import { ReasonError } from '../../events/wording/reason-error.ts';
import { coded } from '../../events/wording/reasons.ts';
import type { ReconcileSettings } from '../../intake/sources/rufbusle/schedule-settings.ts';
import { UserError } from '../../platform/errors.ts';
import { unknownName } from '../../platform/suggestions.ts';
import { logFailure } from '../../store/redis/failures.ts';
import { daily, type Schedule, type Tasks } from '../../store/tasks.ts';
import { ListTasks } from '../ride-lists/list-tasks.ts';
import { RideLists } from '../ride-lists/ride-lists.ts';
import { Run, type RunDependencies } from './run.ts';
import type { RunReport, RunWindow } from './run-report.ts';
import { prepareState, Runner } from './runner.ts';
import { needsFeed, settingsFor } from './settings-for.ts';
import { daysOf, dueRuns } from './state.ts';
import { type ReconciliationStatus, readStatus } from './status.ts';

/**
 * A source's runs and ride lists must not overlap, so they all happen in this one task. Each schedule has a small task
 * of its own that records in the store what is due, where it survives a crash, and then requests this one.
 */
const RECONCILE = 'reconcile';
const taskOfWindow = (window: RunWindow) => `reconcile-${window}`;

/** Repairs what webhooks missed, and sends the scheduled ride lists. */
export class Reconciler {
  readonly schedules: Schedule[] = [];
  /** The sources that are reconciled. */
  readonly sources = new Map<string, ReconcileSettings>();
  readonly #listTasks: ListTasks;
  readonly #dependencies: RunDependencies;
  readonly #tasks: Tasks;
  #stopHandlers: (() => unknown)[] = [];

  constructor(
    dependencies: Omit<RunDependencies, 'lists'> & {
      tasks: Tasks;
      settings: { sinks: Readonly<Record<string, CommonSinkSettings>> };
    },
  ) {
    this.#dependencies = { ...dependencies, lists: new RideLists(dependencies) };
    this.#tasks = dependencies.tasks;
    for (const source of Object.keys(dependencies.settings.sources)) {
      const settings = settingsFor(source, dependencies);
      if (!('off' in settings)) {
        this.sources.set(source, settings);
        this.schedules.push(
          { kind: taskOfWindow('narrow'), key: source, repeat: { every: settings.every } },
          { kind: taskOfWindow('wide'), key: source, repeat: daily(settings.wide.at) },
        );
      }
    }
    const requestRun = (source: string) => this.#tasks.request(RECONCILE, source);
    this.#listTasks = new ListTasks({
      ...this.#dependencies,
      tasks: this.#tasks,
      reconciled: this.sources,
      requestRun,
    });
    this.schedules.push(...this.#listTasks.schedules);
  }

  startWorking(): void {
    const tasks = this.#tasks;
    const { rides, rules, log } = this.#dependencies;
    this.#stopHandlers = [
      // The first run may be waiting for this feed.
      rides.onChange((source) => {
        if (!this.sources.has(source) || !needsFeed(source, rules)) return;
        tasks.request(RECONCILE, source).catch((error) => logFailure(log, 'reconciliation was not requested', error));
      }),
      tasks.handle(taskOfWindow('narrow'), (source) => this.#requestRun(source, 'narrow')),
      tasks.handle(taskOfWindow('wide'), (source) => this.#requestRun(source, 'wide')),
      ...this.#listTasks.startWorking(),
      tasks.handle<null>(RECONCILE, {
        run: (source, signal) => this.#doWhatIsDue(source, signal),
        answer: async (source, _input, { signal, reportProgress }) => {
          const runner = await this.#acquireRunner(source, signal);
          if (!runner) throw new ReasonError(coded('worker_does_not_reconcile', { source }));
          return runner.runOnRequest(reportProgress);
        },
      }),
    ];
  }

  /** Compares the wide window of each source, and sends the lists that an earlier process left due. */
  async catchUp(): Promise<void> {
    for (const source of this.sources.keys()) await this.#requestRun(source, 'wide');
    await this.#listTasks.catchUp();
  }

  async stop(): Promise<void> {
    await Promise.all(this.#stopHandlers.map((stop) => stop()));
  }

  /** Undefined for a source that is not reconciled. */
  async status(source: string): Promise<ReconciliationStatus | undefined> {
    const settings = this.sources.get(source);
    return settings && readStatus(this.#dependencies.store, source, settings);
  }

  /** Has a worker compare the wide window, and waits for it. */
  async runNow(source: string, onProgress?: (progress: string) => void): Promise<RunReport> {
    this.#requireSettings(source);
    return this.#tasks.call(RECONCILE, source, null, { onProgress });
  }

  /** Compares the wide window in this process and writes nothing, so it needs no worker and no lease. */
  async dryRun(source: string, onProgress?: (progress: string) => void): Promise<RunReport> {
    const settings = this.#requireSettings(source);
    const { state, now: startedAt } = await prepareState(this.#dependencies, source, settings);
    const options = { source, settings, state, startedAt, onProgress, ...daysOf('wide', settings, state, startedAt) };
    const run = new Run(this.#dependencies, { ...options, window: 'wide', trigger: 'dry-run' });
    await run.perform();
    return run.report;
  }

  #requireSettings(source: string): ReconcileSettings {
    const names = Object.keys(this.#dependencies.settings.sources);
    if (!names.includes(source)) throw unknownName('source', source, names);
    const settings = settingsFor(source, this.#dependencies);
    if ('off' in settings) throw new UserError(`The source "${source}" is not reconciled: ${settings.off}.`, 2);
    return settings;
  }

  async #requestRun(source: string, window: RunWindow): Promise<void> {
    if (!this.sources.has(source)) return;
    const { store } = this.#dependencies;
    await dueRuns(store, source).write(window, await store.now());
    await this.#tasks.request(RECONCILE, source);
  }

  /** Undefined for a source that is not reconciled. It may still have ride lists. */
  async #acquireRunner(source: string, signal: AbortSignal): Promise<Runner | undefined> {
    const settings = this.sources.get(source);
    return settings && Runner.acquire(this.#dependencies, source, settings, signal);
  }

  async #doWhatIsDue(source: string, signal: AbortSignal): Promise<void> {
    const runner = await this.#acquireRunner(source, signal);
    // Ride lists wait with the first run, since they would lack all that it is to find.
    if (!(await runner?.waitsForFeed())) {
      await this.#listTasks.sendAfter(source, async (forList) =>
        runner ? ((await runner.runWhatIsDue(forList)) ? 'fresh' : 'failed') : 'off',
      );
    }
    // A failed run is not thrown to the task's own retry: its back-off depends on the source's interval and the error.
    if (runner?.wakesAt !== undefined)
      await this.#tasks.requestAfter(runner.wakesAt - (await this.#dependencies.store.now()), RECONCILE, source);
  }
}
