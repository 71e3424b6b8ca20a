import { hash } from 'node:crypto';
import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { request } from 'undici';
import { writeDurably } from '../../../platform/durable-files.ts';
import { asCode, errorCode } from '../../../platform/errors.ts';
import { valueAt } from '../../../platform/json.ts';
import type { SinkContext } from '../sink.ts';
import type { OAuth2Settings } from './smtp-settings.ts';

const TIMEOUT_MS = 10_000;
const RENEW_EARLY_MS = 60_000;
const ASSUMED_LIFETIME_S = 300;

/** Its message holds only error codes, and so is safe to log. */
export class TokenError extends Error {
  constructor(
    message: string,
    /** The provider does not accept the application or its grant. */
    readonly isRefusal = false,
  ) {
    super(message);
  }
}

function grantOf({ tenant, tokenUrl, scope, refreshToken }: OAuth2Settings) {
  const microsoftScope = refreshToken
    ? 'https://outlook.office.com/SMTP.Send offline_access'
    : 'https://outlook.office365.com/.default';
  return {
    url: tokenUrl ?? `https://login.microsoftonline.com/${tenant}/oauth2/v2.0/token`,
    fields: {
      grant_type: refreshToken ? 'refresh_token' : 'client_credentials',
      scope: scope ?? (tenant && microsoftScope),
    },
  };
}

/** OAuth 2 access tokens for all connections of one sink. nodemailer's own request would bypass `outbound`. */
export class AccessTokens {
  #token: Promise<string> | undefined;
  #renewAt = 0;
  /** Providers replace refresh tokens, and the configured one expires, so its successor must survive a restart. */
  readonly #successorFile: string | undefined;

  constructor(
    private readonly settings: OAuth2Settings,
    private readonly context: SinkContext,
  ) {
    const { refreshToken } = settings;
    this.#successorFile = refreshToken && join(context.dataDir, 'oauth2', hash('sha256', refreshToken).slice(0, 32));
  }

  current(): Promise<string> {
    if (!this.#token || Date.now() >= this.#renewAt) {
      this.#renewAt = Number.POSITIVE_INFINITY;
      this.#token = this.#fetch().catch((error: unknown) => {
        this.forget();
        throw error instanceof TokenError ? error : new TokenError(errorCode(error));
      });
    }
    return this.#token;
  }

  forget(): void {
    this.#token = undefined;
  }

  async #fetch(): Promise<string> {
    const { clientId, clientSecret } = this.settings;
    const successor = this.#successorFile && (await this.#readKept(this.#successorFile));
    const refreshToken = successor || this.settings.refreshToken;
    const { url, fields } = grantOf(this.settings);
    const form = Object.entries({
      ...fields,
      client_id: clientId,
      client_secret: clientSecret,
      refresh_token: refreshToken,
    });
    const { statusCode, body } = await request(url, {
      method: 'POST',
      headers: { 'content-type': 'application/x-www-form-urlencoded', accept: 'application/json' },
      body: new URLSearchParams(form.filter((entry): entry is [string, string] => entry[1] !== undefined)).toString(),
      dispatcher: await this.context.outbound.dispatcher(),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const answer = await body.json().catch(() => undefined);
    const token = valueAt(answer, 'access_token');
    if (statusCode !== 200 || typeof token !== 'string' || !token) {
      const microsoftCode = /^AADSTS\d+/.exec(String(valueAt(answer, 'error_description')))?.[0];
      throw new TokenError(
        [`HTTP ${statusCode}`, asCode(valueAt(answer, 'error')), microsoftCode].filter(Boolean).join(' '),
        statusCode === 400 || statusCode === 401,
      );
    }
    const next = valueAt(answer, 'refresh_token');
    if (this.#successorFile && typeof next === 'string' && next !== refreshToken)
      await this.#keep(this.#successorFile, next);
    this.#renewAt = Date.now() + (Number(valueAt(answer, 'expires_in')) || ASSUMED_LIFETIME_S) * 1000 - RENEW_EARLY_MS;
    return token;
  }

  async #readKept(file: string): Promise<string | undefined> {
    return readFile(file, 'utf8').catch((error) => {
      const code = errorCode(error);
      if (code !== 'ENOENT') this.context.log.warn({ code }, 'cannot read the OAuth 2 refresh token kept in dataDir');
      return undefined;
    });
  }

  async #keep(file: string, refreshToken: string): Promise<void> {
    try {
      await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      await writeDurably(file, refreshToken);
    } catch (error) {
      this.context.log.warn({ code: errorCode(error) }, 'cannot keep the new OAuth 2 refresh token in dataDir');
    }
  }
}
