import { unescape as percentDecode } from 'node:querystring';
import { loginHeader } from '../../outbound/address.ts';
import type { HttpSettings } from './settings.ts';

/** What all requests of one sink share. */
export interface Endpoint {
  origin: string;
  path: string;
  /** By their names in lower case. */
  headers: Record<string, string>;
  /** All that may be a secret, longest first. The path of a chat webhook is its password. */
  secrets: string[];
}

/** Shorter values are more likely words than secrets. */
const SHORTEST_SECRET = 8;

export function endpointOf(settings: HttpSettings): Endpoint {
  const url = new URL(settings.url);
  const password = percentDecode(url.password);
  const written = Object.entries({ ...loginHeader(url), ...settings.headers });
  const own = new Map(written.map(([name, value]) => [name.toLowerCase(), value]));
  const headers: Endpoint['headers'] = { 'content-type': 'application/json', 'user-agent': 'Weiche' };
  // undici writes headers as Latin-1, so this puts UTF-8 on the wire.
  for (const [name, value] of own) headers[name] = Buffer.from(value).toString('latin1');

  own.delete('content-type');
  const headerWords = [...own.values()].flatMap((value) => value.split(' '));
  const secrets = [url.pathname, ...url.searchParams.values(), password, ...headerWords, ...(settings.secret ?? [])]
    .filter((value) => value.length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length);
  return { origin: url.origin, path: url.pathname + url.search, headers, secrets };
}
