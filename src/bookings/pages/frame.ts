// What the pages on the public listener share. Their address holds a secret, so it must not get to a search engine,
// a cache or another site.

import { hash } from 'node:crypto';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Context } from 'koa';
import getRawBody from 'raw-body';
import type { Language } from '../../events/wording/language.ts';
import { html, Markup } from '../../platform/html.ts';
import { STYLE } from './style.ts';

export interface Page {
  language: Language;
  title: string;
  /** What goes into `<body>`, with its own `<main>`. Forms may post to this origin. */
  body: Markup;
  /** Weiche's own code, never outside text. The page must work without it. */
  script?: string;
  /** How often a browser without JavaScript loads the page again. */
  reloadSeconds?: number;
}

const compress = promisify(gzip);

/** For every answer at a secret address, errors and files included. */
export function keepPrivate(context: Context): void {
  context.set({
    'Cache-Control': 'private, no-store',
    'Referrer-Policy': 'no-referrer',
    'X-Robots-Tag': 'noindex, nofollow, noarchive',
    'X-Content-Type-Options': 'nosniff',
  });
}

/** Compressed if the client allows it: a long list shrinks to a tenth, which matters on a phone. */
export async function sendText(context: Context, type: string, text: string): Promise<void> {
  keepPrivate(context);
  const isCompressed = context.acceptsEncodings('gzip', 'identity') === 'gzip';
  context.type = `${type}; charset=utf-8`;
  context.body = isCompressed ? await compress(text) : text;
  context.vary('Accept-Encoding');
  if (isCompressed) context.set('Content-Encoding', 'gzip');
}

function contentSecurityPolicy(script: string | undefined): string {
  const only = (source: string) => `'sha256-${hash('sha256', source, 'base64')}'`;
  const scripts = script ? `; script-src ${only(script)}; connect-src 'self'` : '';
  return `default-src 'none'; style-src ${only(STYLE)}; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'${scripts}`;
}

export async function sendPage(context: Context, page: Page, status = 200): Promise<void> {
  const { language, title, body, script, reloadSeconds } = page;
  context.status = status;
  context.set('Content-Security-Policy', contentSecurityPolicy(script));
  // The referrer and robots are set here too, for a proxy that replaces headers.
  const document = html`<!doctype html>
<html lang="${language}"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer"><meta name="robots" content="noindex, nofollow">
<title>${title}</title><link rel="icon" href="data:,"><style>${new Markup(STYLE)}</style>
${reloadSeconds && html`<noscript><meta http-equiv="refresh" content="${reloadSeconds}"></noscript>`}</head>
<body>${body}${script && html`<script>${new Markup(script)}</script>`}</body></html>`;
  await sendText(context, 'text/html', document.source);
}

/** Undefined if the body is too large, or the client has hung up. */
export async function readForm(context: Context, limit: number): Promise<URLSearchParams | undefined> {
  const text = await getRawBody(context.req, { limit, length: context.request.length, encoding: 'utf8' })
    .catch(() => undefined)
    .finally(() => context.req.resume());
  return text === undefined ? undefined : new URLSearchParams(text);
}

/** So that reloading the page repeats nothing. The address is relative, since a proxy may serve Weiche under a path. */
export function redirectAfterPress(context: Context, relativeUrl: string): void {
  keepPrivate(context);
  context.status = 303;
  context.redirect(relativeUrl);
}

/** A page with a heading and one paragraph. */
export function messagePage(language: Language, title: string, text: string): Page {
  return { language, title, body: html`<main><h1>${title}</h1><p class="notice">${text}</p></main>` };
}

/** For an answer that cannot tell, or must not tell, whose page was asked for. */
export function browserLanguage(context: Context): Language {
  return context.acceptsLanguages('de', 'en') === 'en' ? 'en' : 'de';
}
