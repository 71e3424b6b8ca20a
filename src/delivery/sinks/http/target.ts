import { unescape as percentDecode } from 'node:querystring';
import type { WeicheEvent } from '../../../events/event.ts';
import { loginHeader } from '../../../platform/outbound/address.ts';
import type { Circumstances } from '../../content/circumstances.ts';
import { compileTemplate, hasLiquid } from '../template.ts';
import { type HttpSettings, splitAfterHost } from './settings.ts';

/** Where on the sink's host a request goes, and with which headers. */
export interface Target {
  path: string;
  /** By their names in lower case. */
  headers: Record<string, string>;
  /** Every value that may be a secret, longest first. The path of a chat webhook is its password. */
  secrets: string[];
  /** The path or a header depends on the event. */
  isRendered: boolean;
}

/** Shorter values are more likely words than secrets. */
const MIN_SECRET_LENGTH = 8;

/** A `.` or `..` between slashes. It leads elsewhere on the server, and no escaping prevents that. */
const DOT_SEGMENT = /^[^?#]*\/(\.|%2e){1,2}([/?#]|$)/i;

function targetOf(settings: Pick<HttpSettings, 'url' | 'headers' | 'secret' | 'format'>, isRendered: boolean): Target {
  const url = new URL(settings.url);
  const password = percentDecode(url.password);
  const written = Object.entries({ ...loginHeader(url), ...settings.headers });
  const configured = new Map(written.map(([name, value]) => [name.toLowerCase(), value]));
  const contentType = settings.format === 'ntfy' ? 'text/plain; charset=utf-8' : 'application/json';
  const headers: Target['headers'] = { 'content-type': contentType, 'user-agent': 'Weiche' };
  // undici writes headers as Latin-1, so this puts UTF-8 on the wire.
  for (const [name, value] of configured) headers[name] = Buffer.from(value).toString('latin1');

  configured.delete('content-type');
  const headerWords = [...configured.values()].flatMap((value) => value.split(' '));
  const secrets = [url.pathname, ...url.searchParams.values(), password, ...headerWords, ...(settings.secret ?? [])]
    .filter((value) => value.length >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length);
  return { path: url.pathname + url.search, headers, secrets, isRendered };
}

/** Gives each event's target, and throws if it has none. Only what follows the host is rendered. */
export function compileTarget(settings: HttpSettings): (event: WeicheEvent, circumstances?: Circumstances) => Target {
  if (!isTemplated(settings)) {
    const target = targetOf(settings, false);
    return () => target;
  }
  const compile = (text: string, output: 'url' | 'header') =>
    hasLiquid(text) ? compileTemplate(text, output, settings.language) : () => text;
  const [base, rest] = splitAfterHost(settings.url);
  const renderRest = compile(rest, 'url');
  const renderers = Object.entries(settings.headers).map(([name, value]) => [name, compile(value, 'header')] as const);
  return (event, circumstances) => {
    const rendered = renderRest(event, circumstances);
    if (hasLiquid(rest) && DOT_SEGMENT.test(rendered)) throw new Error('the template put "." or ".." into the path');
    const headers = Object.fromEntries(renderers.map(([name, render]) => [name, render(event, circumstances)]));
    return targetOf({ ...settings, url: base + rendered, headers }, true);
  };
}

export function isTemplated({ url, headers }: HttpSettings): boolean {
  return [url, ...Object.values(headers)].some(hasLiquid);
}
