import { randomUUID } from 'node:crypto';
import type { Logger } from '../platform/log.ts';
import { markRecovered } from './bookings/stored-booking.ts';
import { CHECKPOINT, type Checkpoint } from './checkpoint.ts';
import { STORE_FORMAT } from './keys.ts';
import type { KnownStore } from './known-stores.ts';
import { readStoreLoss, recordStoreLoss, type StoreLoss } from './monitoring/store-loss.ts';
import { type LuaBoolean, RECORD, script } from './script.ts';
import type { Store } from './store.ts';
import { QUEUE } from './task-worker.ts';

// An earlier release that never got an event has written nothing but its job queue.
const inspectScript = script(
  'reads',
  CHECKPOINT,
  RECORD,
  `local format, id = unpack(call('HMGET', metaKey(), 'format', 'id'))
return record{
  id = id,
  isUsable = (tonumber(format) or 0) <= ${STORE_FORMAT},
  isEmpty = call('EXISTS', metaKey(), jobsKey() .. ':${QUEUE}:meta') == 0,
  isRecovered = call('EXISTS', recoveredAtKey()) == 1,
  isSetBack = isSetBack(input.checkpoint),
}`,
);

interface Inspection {
  id: string | null;
  /** Not while a restore writes, or after a newer Weiche has. */
  isUsable: LuaBoolean;
  isEmpty: LuaBoolean;
  /** A restore or another node has accounted for it being a different store. */
  isRecovered: LuaBoolean;
  isSetBack: LuaBoolean;
}

const nameScript = script('frees', `call('HSETNX', metaKey(), 'id', input.id) return call('HGET', metaKey(), 'id')`);

const LOST =
  'THE STORE WAS LOST: Redis no longer holds all that Weiche had stored. Going on with what is left. ' +
  'Events that had not been delivered may be gone, and so may assignments by hand. See "A lost store" in docs/redis.md';

/**
 * Notices when the store is no longer the one that this installation had, or has lost its newest writes. A store gets a
 * random id, which `dataDir` remembers together with a checkpoint. Every commit names both and is refused by a store
 * that lacks either, so no event is planned on such a store before the loss has been recorded there.
 */
export class StoreIdentity {
  /** Undefined until Redis has been asked. */
  #id: string | undefined;
  #checkpoint: Checkpoint | undefined;
  #remembered: Checkpoint | undefined;
  #checking: Promise<void> | undefined;

  constructor(
    private readonly store: Store,
    private readonly known: KnownStore,
    private readonly log: Logger,
  ) {
    this.#checkpoint = known.checkpoint;
    this.#remembered = known.checkpoint;
  }

  /** What a commit must find. The id is undefined only for a store that takes no commits anyway. */
  async expected(): Promise<{ storeId?: string; checkpoint?: Checkpoint }> {
    if (!this.#id) await this.check();
    return { storeId: this.#id, checkpoint: this.#checkpoint };
  }

  noteDurable(checkpoint: Checkpoint): void {
    this.#checkpoint = checkpoint;
  }

  /** Has `dataDir` remember the newest checkpoint. Call it regularly, and at a stop. */
  async save(): Promise<void> {
    if (!this.#id || this.#remembered === this.#checkpoint) return;
    this.#remembered = this.#checkpoint;
    await this.known.remember(this.#id, this.#checkpoint);
  }

  /** The loss to report, if any. It writes nothing, and so includes a loss that nobody has recorded yet. */
  async loss(): Promise<StoreLoss | undefined> {
    const recorded = await readStoreLoss(this.store);
    if (recorded) return recorded;
    const found = await this.#inspect();
    return found.isUsable && this.#isLost(found) ? { foundAt: await this.store.now() } : undefined;
  }

  #inspect(): Promise<Inspection> {
    return this.store.runForRecord(inspectScript, { checkpoint: this.#checkpoint });
  }

  #isLost({ id, isRecovered, isEmpty, isSetBack }: Inspection): boolean {
    const expected = this.#id ?? this.known.id;
    if (!expected) return Boolean(this.known.hasExisted && isEmpty);
    return Boolean(id === expected ? isSetBack : !isRecovered);
  }

  /** Asks Redis which store it holds, gives a new one its id, and records a loss. */
  check(): Promise<void> {
    this.#checking ??= this.#check().finally(() => {
      this.#checking = undefined;
    });
    return this.#checking;
  }

  async #check(): Promise<void> {
    const { store, known } = this;
    const expected = this.#id ?? known.id;
    const found = await this.#inspect();
    if (!found.isUsable) return;
    if (found.id === expected && !found.isSetBack) {
      this.#id = expected;
      return;
    }
    if (this.#isLost(found)) {
      await recordStoreLoss(store);
      await markRecovered(store);
    }
    // The id comes last, since it lets commits in.
    const id = await store.run<string>(nameScript, { id: randomUUID() });
    // Another node or a command may have been the one to find it.
    if ((expected || known.hasExisted) && (await readStoreLoss(store))) this.log.error(LOST);
    this.#checkpoint = undefined;
    await known.remember(id);
    this.#id = id;
  }
}
