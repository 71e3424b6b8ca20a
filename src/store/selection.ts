import { randomBytes } from 'node:crypto';
import { ReasonError } from '../events/wording/reason-error.ts';
import { coded } from '../events/wording/reasons.ts';
import {
  type Claim,
  closePreview,
  MAX_PREVIEW_ITEMS,
  type Preview,
  type PreviewHead,
  savePreview,
} from './previews.ts';
import type { Store } from './store.ts';

export interface SelectionReport {
  /** Of a dry run, or of the preview that was confirmed. A dry run of too many items has none. */
  preview?: string;
  /** Items of the confirmed preview that were left alone, as they had changed or gone. */
  outdated?: number;
  /** An earlier request had carried the preview out. */
  repeated?: true;
}

/**
 * The items that one action works on, and what became of them. The action calls `note` for each, and puts `claim` into
 * its writes. This class is for an action without a preview; the two below are for a dry run and its confirmation.
 */
export class Selection {
  readonly isDryRun: boolean = false;
  /** If set, the action must take no item but this preview's. */
  readonly confirmed: Preview | undefined;
  /** How often each has happened. Complete after `finish`. */
  outcomes = new Map<string, number>();

  claim(_item: string, _outcomes: string[]): Claim | undefined {
    return undefined;
  }

  /** `detail` is what the confirming action must know of the item, to do no more than the dry run showed. */
  note(_item: string, _detail: string, outcomes: string[]): void {
    for (const outcome of outcomes) this.outcomes.set(outcome, (this.outcomes.get(outcome) ?? 0) + 1);
  }

  async finish(): Promise<SelectionReport> {
    return {};
  }
}

export class DryRunSelection extends Selection {
  override readonly isDryRun = true;
  readonly #items = new Map<string, string>();
  #size = 0;

  constructor(
    private readonly store: Store,
    private readonly asked: Omit<PreviewHead, 'size'>,
  ) {
    super();
  }

  override note(item: string, detail: string, outcomes: string[]): void {
    super.note(item, detail, outcomes);
    this.#size += 1;
    if (this.#size <= MAX_PREVIEW_ITEMS) this.#items.set(item, detail);
    else this.#items.clear();
  }

  /** The id begins with the action's name, so that a command can tell from it what to confirm. */
  override async finish(): Promise<SelectionReport> {
    if (this.#size > MAX_PREVIEW_ITEMS) return {};
    const preview = `${this.asked.action.split('/').at(-1)}-${randomBytes(8).toString('hex')}`;
    await savePreview(this.store, preview, { ...this.asked, size: this.#size }, this.#items);
    return { preview };
  }
}

export class ConfirmedSelection extends Selection {
  constructor(
    private readonly store: Store,
    override readonly confirmed: Preview,
  ) {
    super();
  }

  override claim(item: string, outcomes: string[]): Claim {
    return { preview: this.confirmed.id, item, outcomes };
  }

  /** The store's outcomes take the place of those noted here, since other requests may have done part of the work. */
  override async finish(): Promise<SelectionReport> {
    const { id, size, isDone } = this.confirmed;
    const closed = await closePreview(this.store, id);
    if (!closed) throw new ReasonError(coded('store_replaced'));
    this.outcomes = closed.outcomes;
    return { preview: id, outdated: size - closed.taken, repeated: isDone || undefined };
  }
}
