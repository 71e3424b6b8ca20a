import { basename } from 'node:path';
import { finished } from 'node:stream';
import type { Context } from 'koa';
import send from 'send';
import { isSameToken } from '../../platform/tokens.ts';
import type { Feed } from './feed.ts';
import type { VersionFiles } from './feed-folder.ts';
import { keptVersion } from './feed-state.ts';

/** Each download holds a file and its buffers, which must never take what webhooks need. */
const MAX_DOWNLOADS = 200;
const STALL_MS = 60_000;

/** Counts for the whole process, whose descriptors it protects, and so outlasts a reload. */
let downloads = 0;

const CLIENT_ERRORS = new Map([
  [412, 'another version has been published'],
  [416, 'the range lies outside the file'],
]);

function presentedToken(authorization: string): string {
  const [, scheme = '', value = ''] = /^(\w+) +(.+)$/.exec(authorization) ?? [];
  if (scheme.toLowerCase() !== 'basic') return scheme.toLowerCase() === 'bearer' ? value : '';
  const [user = '', ...password] = Buffer.from(value, 'base64').toString().split(':');
  // https://TOKEN@host sends the token as the user.
  return password.join(':') || user;
}

function isAllowed({ settings }: Feed, context: Context): boolean {
  const presented = presentedToken(context.get('authorization'));
  return settings.public || (settings.token ?? []).some((token) => isSameToken(token, presented));
}

function refuse(context: Context, status: number, error: string): void {
  context.status = status;
  context.body = { error };
}

/** The socket's own timeout would not do: whatever the client sends resets it. */
function cutWhenStalled({ socket }: Context): NodeJS.Timeout {
  let written = socket.bytesWritten;
  return setInterval(() => {
    if (socket.bytesWritten === written) socket.destroy();
    written = socket.bytesWritten;
  }, STALL_MS);
}

/** `send` answers ranges and preconditions, by the `ETag` and `Last-Modified` that are set on the response already. */
async function sendZip(context: Context, { dir, zipPath }: VersionFiles): Promise<void> {
  context.status = 200;
  downloads++;
  const stallCheck = cutWhenStalled(context);
  const error = await new Promise<(Error & { status: number }) | undefined>((resolve) => {
    finished(context.res, () => resolve(undefined));
    send(context.req, encodeURIComponent(basename(zipPath)), { root: dir })
      .on('error', resolve)
      .pipe(context.res);
  }).finally(() => {
    downloads--;
    clearInterval(stallCheck);
  });
  if (!error) {
    context.respond = false;
    return;
  }
  const clientError = CLIENT_ERRORS.get(error.status);
  if (clientError) return refuse(context, error.status, clientError);
  // A download that has begun can only be broken off.
  if (context.headerSent) context.res.destroy();
  // Not `send`'s 404: a published version whose file is missing is the server's fault.
  throw Object.assign(error, { status: 500 });
}

/**
 * The body comes from the version's own file, which never changes, so a publication cannot disturb a download.
 * Without a feed, the answer stays a plain 404.
 */
export async function serveFeed(context: Context, feed: Feed | undefined): Promise<void> {
  if (!feed) return;
  if (!isAllowed(feed, context)) {
    context.set('WWW-Authenticate', ['Basic realm="feeds", charset="UTF-8"', 'Bearer realm="feeds"']);
    return refuse(context, 401, 'this feed needs its token, as a Bearer token or a Basic password');
  }
  const state = await feed.folder.read();
  const kept = keptVersion(state, state.published?.version);
  if (!kept || !state.published) return refuse(context, 404, 'no feed has been published yet');
  if (downloads >= MAX_DOWNLOADS) {
    context.set('Retry-After', String(STALL_MS / 1000));
    return refuse(context, 503, 'too many downloads are running; try again later');
  }

  const validators = { etag: `"${kept.version}"`, 'last-modified': new Date(state.published.modifiedAt).toUTCString() };
  context.set({ ...validators, 'cache-control': `${feed.settings.public ? 'public' : 'private'}, no-cache` });

  const { headers } = context.req;
  // fetch adds `Cache-Control: no-cache` to every conditional request. It is meant for caches, but `send` would
  // never answer it with 304.
  delete headers['cache-control'];
  // RFC 9110 defines ranges for GET alone, and asks `If-Range` to match exactly. `send` is laxer in both.
  const ifRange = context.get('if-range');
  if (context.method !== 'GET' || (ifRange && !Object.values(validators).includes(ifRange))) delete headers.range;
  await sendZip(context, feed.folder.filesOf(kept.version));
}
