import { sharedValue } from './shared-value.ts';

export type Query = Record<string, string | undefined>;

export function queryText(query: Record<string, string | number | undefined>): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `?${new URLSearchParams(given)}` : '';
}

/** A view keeps all its state in the URL's fragment, so links work behind any proxy and survive signing in. */
export function href(view: string, query: Query = {}): string {
  return `#/${view}${queryText(query)}`;
}

function read(): { view: string; query: Query } {
  const [, view = '', search] = /^#\/([^?]*)(.*)$/.exec(location.hash) ?? [];
  return { view, query: Object.fromEntries(new URLSearchParams(search)) };
}

export const place = sharedValue(read());
addEventListener('hashchange', () => place.set(read()));

export function go(view: string, query?: Query): void {
  location.hash = href(view, query);
}

/** Changes the present view's filter. A page's cursor or number means nothing under another filter. */
export function refine(changes: Query): void {
  const { view, query } = place.get();
  const firstPage = { before: undefined, after: undefined, page: undefined };
  history.replaceState(null, '', href(view, { ...query, ...firstPage, ...changes }));
  place.set(read());
}
