import * as z from 'zod';
import { coded } from '../../../events/wording/reasons.ts';
import type { CodedReason } from '../../../platform/reason.ts';
import { ApiError } from './api-error.ts';
import type { MalformedItem, ParsedItem } from './api-items.ts';

/** A server that filters after paging may send some empty pages, but not this many in a row. */
const MAX_PAGES_WITHOUT_NEW_ITEMS = 25;

export const listBody = z.object({ data: z.array(z.unknown()), nextCursor: z.string().nullish() });

export interface RawPage<Note> extends z.infer<typeof listBody> {
  note: Note;
  requestId?: string;
}

export interface Page<Item, Note> {
  /** No id comes twice in one listing. */
  items: Item[];
  malformed: MalformedItem[];
  /** What `beforeRequest` returned for the request that brought this page. */
  note: Note;
}

/**
 * Follows the cursors to the end. If paging loops or stalls it throws, so that an incomplete list never passes for
 * complete.
 */
export async function* pages<Item extends { id: string }, Note>(
  fetchPage: (cursor: string | undefined) => Promise<RawPage<Note>>,
  read: (raw: unknown) => ParsedItem<Item>,
  maxPages: number,
): AsyncGenerator<Page<Item, Note>> {
  const cursors = new Set<string>();
  const ids = new Set<string>();
  let cursor: string | undefined;
  let pagesWithoutNewItems = 0;
  for (;;) {
    const { data, nextCursor, note, requestId } = await fetchPage(cursor);
    const page: Page<Item, Note> = { items: [], malformed: [], note };
    const known = ids.size;
    for (const raw of data) {
      const parsed = read(raw);
      const { id } = 'item' in parsed ? parsed.item : parsed.malformed;
      if (id !== undefined && ids.has(id)) continue;
      if (id !== undefined) ids.add(id);
      if ('item' in parsed) page.items.push(parsed.item);
      else page.malformed.push(parsed.malformed);
    }
    yield page;
    if (!nextCursor) return;

    const stuck = (reason: CodedReason) => new ApiError('PAGING', reason, true, { requestId });
    pagesWithoutNewItems = ids.size > known ? 0 : pagesWithoutNewItems + 1;
    if (cursors.has(nextCursor)) throw stuck(coded('paging_loops'));
    if (pagesWithoutNewItems >= MAX_PAGES_WITHOUT_NEW_ITEMS)
      throw stuck(coded('paging_stalls', { pages: pagesWithoutNewItems }));
    cursors.add(nextCursor);
    if (cursors.size >= maxPages) throw stuck(coded('paging_too_long', { pages: maxPages }));
    cursor = nextCursor;
  }
}
