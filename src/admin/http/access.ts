import { createHmac, randomBytes } from 'node:crypto';
import type { Context } from 'koa';
import type { Config } from '../../gateway/config/schema.ts';
import { Digest, type Logger } from '../../platform/log.ts';
import { Throttle, UNGUESSABLE_LENGTH } from '../../platform/throttle.ts';
import { MINUTE_MS } from '../../platform/time-units.ts';
import { isSameToken } from '../../platform/tokens.ts';
import { closeSession, isSessionOpen, openSession, type Session } from '../../store/sessions.ts';
import type { Store } from '../../store/store.ts';
import type { Caller } from '../operation.ts';
import { tokensOf } from '../tokens.ts';

const SESSION_SECONDS = 12 * 3600;

type Role = Caller['role'];

/** Guards against CSRF: browsers name a request's origin, and need a CORS preflight to send JSON to another site. */
export function refuseCrossSite(context: Context): void {
  const [site, origin] = [context.get('Sec-Fetch-Site'), context.get('Origin')];
  const hosts = [context.host, context.get('X-Forwarded-Host')].filter(Boolean);
  const isOwn = site ? site === 'same-origin' : !origin || hosts.includes(origin.replace(/^https?:\/\//, ''));
  if (!isOwn) context.throw(403, 'This request comes from another site.');
  if (context.request.type !== 'application/json') context.throw(403, 'Send this request as application/json.');
}

/** Authenticates requests, by a bearer token or by the cookie of a session that a token opened. */
export class Access {
  readonly #throttle = new Throttle();
  readonly #wrongTokens: Digest<string>;

  /** `current` is asked for each request, so that a reload takes effect. */
  constructor(private readonly current: () => { settings: Config; store: Store; log: Logger }) {
    this.#wrongTokens = new Digest(MINUTE_MS, (address, count) =>
      current().log.warn({ address, count }, 'wrong admin token'),
    );
  }

  async callerOf(context: Context): Promise<Caller | undefined> {
    const address = context.ip;
    const bearer = /^Bearer +(.+)$/i.exec(context.get('Authorization'))?.[1];
    if (bearer) return { role: this.#roleOf(context, bearer), via: 'API', address };
    const session = this.#sessionOf(this.#cookieOf(context));
    if (!session || !(await isSessionOpen(this.current().store, session))) return undefined;
    return { role: session.role, via: 'dashboard', address };
  }

  async signIn(context: Context, token: string): Promise<Role> {
    const role = this.#roleOf(context, token.trim());
    const cookie = `${role}.${randomBytes(32).toString('base64url')}`;
    await openSession(this.current().store, this.#sessionOf(cookie) as Session, SESSION_SECONDS * 1000);
    this.#setCookie(context, cookie, SESSION_SECONDS);
    this.current().log.info({ role, address: context.ip }, 'signed in to the dashboard');
    return role;
  }

  /** The cookie is cleared last. Without it, the browser would look signed out while a copy of it still worked. */
  async signOut(context: Context): Promise<void> {
    const session = this.#sessionOf(this.#cookieOf(context));
    if (session) await closeSession(this.current().store, session);
    this.#setCookie(context, '', 0);
  }

  #roleOf(context: Context, given: string): Role {
    const match = [...tokensOf(this.current())].findLast(([, token]) => isSameToken(token, given));
    const wait = this.#throttle.secondsToWait(context.ip);
    if (match && (wait === 0 || given.length >= UNGUESSABLE_LENGTH)) return match[0];
    this.#wrongTokens.note('any', context.ip);
    if (wait > 0) {
      context.set('Retry-After', String(wait));
      context.throw(429, `Too many wrong tokens. Try again in ${wait} s.`);
    }
    this.#throttle.noteFailure(context.ip);
    return context.throw(401, 'The token is wrong.');
  }

  /** The stored proof is derived from the token, so changing a token ends all its sessions. */
  #sessionOf(cookie: string): (Session & { role: Role }) | undefined {
    const [role, token] = [...tokensOf(this.current())].find(([each]) => cookie.startsWith(`${each}.`)) ?? [];
    return role && token ? { role, proof: createHmac('sha256', cookie).update(token).digest('base64url') } : undefined;
  }

  /** Browsers share cookies between the ports of a host, so each instance has its own. */
  get #cookieName(): string {
    return `weiche-session-${this.current().settings.instance}`;
  }

  #cookieOf(context: Context): string {
    return context.cookies.get(this.#cookieName) ?? '';
  }

  #setCookie(context: Context, value: string, seconds: number): void {
    const secure = context.secure || context.get('X-Forwarded-Proto') === 'https' ? '; Secure' : '';
    context.set(
      'Set-Cookie',
      `${this.#cookieName}=${value}; Max-Age=${seconds}; Path=/; HttpOnly; SameSite=Strict${secure}`,
    );
  }
}
