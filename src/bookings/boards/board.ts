import { hash } from 'node:crypto';
import type { BoardSettings } from '../../delivery/sinks/board.ts';
import { localDate } from '../../events/calendar.ts';
import { hasRides } from '../../intake/sources/registry.ts';
import { Pacer } from '../../platform/pacer.ts';
import { DAY_MS } from '../../platform/time-units.ts';
import { isSameToken } from '../../platform/tokens.ts';
import { readRecoveredAt } from '../../store/bookings/stored-booking.ts';
import type { Store } from '../../store/store.ts';
import { readState } from '../reconcile/state.ts';
import { csvPieces } from './csv.ts';
import { BoardEntries, DAYS_BACK, type EntryDependencies } from './entries.ts';
import { listPieces } from './page.ts';
import type { BoardView } from './words.ts';

/** For sources that no reconciliation can check. */
const MAX_RECOVERY_NOTICE_MS = 7 * DAY_MS;

export type Format = 'html' | 'ics' | 'csv';

export interface Rendered {
  /** For `html`, only the list of bookings. */
  text: string;
  etag: string;
}

export interface BoardDependencies extends EntryDependencies {
  settings: { instance: string; sources: Readonly<Record<string, { type: string }>>; personalDataRetention: number };
}

async function joinPieces(pieces: Iterable<string>): Promise<string> {
  const pacer = new Pacer();
  let text = '';
  for (const piece of pieces) {
    text += piece;
    await pacer.restIfDue();
  }
  return text;
}

/**
 * A restore holds back other sinks' stale deliveries, but a board shows the store as it is. So the page warns until its
 * sources have been reconciled.
 */
async function recoveredOn(store: Store, sources: string[]): Promise<string | undefined> {
  const recoveredAt = await readRecoveredAt(store);
  if (recoveredAt === undefined || Date.now() > recoveredAt + MAX_RECOVERY_NOTICE_MS) return undefined;
  const states = await Promise.all(sources.map((source) => readState(store, source)));
  return states.some((state) => (state?.allComparedAt ?? 0) < recoveredAt) ? localDate(recoveredAt) : undefined;
}

/** One `board` sink: its tokens, and its bookings in each format. */
export class Board {
  readonly title: string;
  readonly #entries: BoardEntries;
  #running: Promise<unknown> = Promise.resolve();
  readonly #waiting = new Map<string, Promise<Rendered>>();

  constructor(
    readonly name: string,
    readonly settings: BoardSettings,
    private readonly deps: BoardDependencies,
  ) {
    this.title = settings.title ?? name;
    this.#entries = new BoardEntries(name, deps);
  }

  /** Which of its tokens this is, if any. A `readToken` must never confirm or decline. */
  accessOf(presented: string): 'token' | 'readToken' | undefined {
    return (['readToken', 'token'] as const).find((kind) =>
      this.settings[kind].some((token) => isSameToken(token, presented)),
    );
  }

  /**
   * A board is rendered once at a time, however many ask. Those who ask meanwhile share the next run, not the present
   * one, so nobody sees a state from before their request.
   */
  render(format: Format, canAnswer = false): Promise<Rendered> {
    const key = `${format} ${canAnswer}`;
    let next = this.#waiting.get(key);
    if (!next) {
      next = this.#running.then(async () => {
        this.#waiting.delete(key);
        const text = await joinPieces(await this.#pieces(format, canAnswer));
        return { text, etag: `W/"${hash('sha1', this.title + text, 'base64url')}"` };
      });
      this.#waiting.set(key, next);
      this.#running = next.then(
        () => {},
        () => {},
      );
    }
    return next;
  }

  async #pieces(format: Format, canAnswer: boolean): Promise<Iterable<string>> {
    const { store, rules, settings } = this.deps;
    const { language, personalData } = this.settings;
    // Yesterday's last trips may still be running.
    const entries = await this.#entries.read(format === 'html' ? 1 : DAYS_BACK);
    const isRouted = (source: string) => rules.of(source).takers.some(({ to }) => to.includes(this.name));
    const sources = new Set([
      ...Object.keys(settings.sources).filter(isRouted),
      ...entries.map(({ source }) => source),
    ]);
    const operators = new Set(entries.flatMap(({ event }) => event.operator ?? []));
    const names = { namesSource: sources.size > 1, namesOperator: operators.size > 1 };
    const view: BoardView = { title: this.title, language, entries, ...names, canAnswer };
    if (format === 'html') return listPieces({ ...view, recoveredOn: await recoveredOn(store, [...sources]) });
    if (format === 'ics')
      return (await import('./calendar.ts')).calendarPieces(view, `${settings.instance}/${this.name}`);
    const configured = [...sources].flatMap((source) => settings.sources[source] ?? []);
    return csvPieces(view, {
      rides: configured.some(hasRides),
      appointments: configured.some((source) => !hasRides(source)),
      customers: personalData === 'include',
    });
  }
}
