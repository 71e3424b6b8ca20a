// When ride lists are sent. A schedule records in the store that its list is due, where that survives a crash.
// A source's list is then sent by the source's reconciliation task, right after a run. For an operator's list, see
// operator-lists.ts.

import { GATEWAY_SOURCE } from '../../events/event-types.ts';
import type { ListReconciliation } from '../../events/gateway-data.ts';
import { hasRides, type SourceSettings } from '../../intake/sources/registry.ts';
import type { ListSchedule } from '../../routing/settings.ts';
import { daily, type Schedule, type Tasks } from '../../store/tasks.ts';
import { dueLists, listDueSince, markListDue, scheduleGap, sendDueLists } from './due-lists.ts';
import { type OperatorListDependencies, OperatorLists } from './operator-lists.ts';

const RIDE_LIST = 'ride-list';
const OPERATOR_LISTS = 'operator-lists';

interface Dependencies extends OperatorListDependencies {
  settings: { sources: Readonly<Record<string, SourceSettings>> };
  tasks: Tasks;
}

export class ListTasks {
  readonly schedules: Schedule[];
  /** By the key of their schedule. */
  readonly #scheduled = new Map<string, { source: string; list: ListSchedule }>();
  readonly #operatorLists: OperatorLists;

  constructor(private readonly deps: Dependencies) {
    this.#operatorLists = new OperatorLists(deps);
    for (const [source, configured] of Object.entries(deps.settings.sources)) {
      for (const list of hasRides(configured) ? configured.rideList : []) {
        this.#scheduled.set(`${source}/${list.for}/${list.at.hour}.${list.at.minute}`, { source, list });
      }
    }
    for (const [key, { list }] of this.#operatorLists.scheduled)
      this.#scheduled.set(key, { source: GATEWAY_SOURCE, list });
    this.schedules = [...this.#scheduled].map(([key, { list }]) => ({ kind: RIDE_LIST, key, repeat: daily(list.at) }));
  }

  /** Returns the functions that stop the handlers. */
  startWorking(): (() => Promise<void>)[] {
    const { tasks } = this.deps;
    return [
      tasks.handle(RIDE_LIST, (key) => this.#markDue(key)),
      tasks.handle(OPERATOR_LISTS, () => this.#operatorLists.sendDue()),
    ];
  }

  /** Sends the lists that an earlier process left due. A source that is reconciled has a run at each start anyway. */
  async catchUp(): Promise<void> {
    await this.#operatorLists.forgetRuns();
    await this.#makeUpForRestore();
    const sources = new Set([...this.#scheduled.values()].map(({ source }) => source));
    for (const source of sources) if (!this.deps.reconciled.has(source)) await this.#requestSending(source);
  }

  /** For a source's reconciliation task: has it `run`, and sends the lists that were waiting for that. */
  async sendAfter(source: string, run: (forList: boolean) => Promise<ListReconciliation>): Promise<void> {
    const { store, lists } = this.deps;
    const [due, requests] = await Promise.all([
      dueLists(store, source).readAll(),
      this.#operatorLists.requestsTo(source),
    ]);
    const outcome = await run(due.size > 0 || requests.isAwaited);
    if (await requests.answer(outcome)) await this.#requestSending(GATEWAY_SOURCE);
    await sendDueLists(this.deps, source, due, async (list) => {
      await lists.sendScheduled(source, list, outcome);
      return true;
    });
  }

  async #makeUpForRestore(): Promise<void> {
    const gap = scheduleGap(this.deps.store);
    const since = await gap.since();
    if (since === undefined) return;
    for (const [key, { source, list }] of this.#scheduled) {
      const missed = listDueSince(list, since, Date.now());
      if (!missed) continue;
      await dueLists(this.deps.store, source).write(key, missed);
      await this.#requestSending(source);
    }
    await gap.close();
  }

  async #markDue(key: string): Promise<void> {
    const scheduled = this.#scheduled.get(key);
    if (!scheduled) return;
    await markListDue(this.deps.store, scheduled.source, key, scheduled.list, Date.now());
    await this.#requestSending(scheduled.source);
  }

  #requestSending(source: string): Promise<void> {
    return source === GATEWAY_SOURCE ? this.deps.tasks.request(OPERATOR_LISTS, source) : this.deps.requestRun(source);
  }
}
