import * as z from 'zod';

/** The URL of a database, a broker or a mail server, taken apart and percent-decoded. */
export interface ServerAddress {
  scheme: string;
  /** An IPv6 address has no brackets. Empty if the URL names no host. */
  host: string;
  port?: number;
  user?: string;
  password?: string;
  /** Without its leading slash. */
  path: string;
  query: URLSearchParams;
  /** The URL without its login and query, and so safe to show. */
  description: string;
}

/** Throws if the text is no URL, or its percent-encoding is broken. */
export function serverAddress(text: string): ServerAddress {
  const url = new URL(text);
  return {
    scheme: url.protocol.slice(0, -1),
    host: decodeURIComponent(url.hostname).replace(/^\[|\]$/g, ''),
    port: url.port ? Number(url.port) : undefined,
    user: decodeURIComponent(url.username) || undefined,
    password: decodeURIComponent(url.password) || undefined,
    path: decodeURIComponent(url.pathname.slice(1)),
    query: url.searchParams,
    description: `${url.protocol}//${url.host}${url.pathname}`,
  };
}

/** Undefined if the text is no URL, or one whose password may have been cut short. */
export function wellFormedAddress(text: string): ServerAddress | undefined {
  // A "#", or an "@" after the host, is part of a password that was not encoded. Such a URL may still parse, with the
  // user taken for the host and the password for the port and path, which are shown.
  // An HTTP address may well have an "@" in its path or query, so `httpUrl` has a looser check.
  if (!/^\w+:\/\/[^/?#]*([/?][^@#]*)?$/.test(text)) return undefined;
  try {
    return serverAddress(text);
  } catch {
    return undefined;
  }
}

/** A setting that holds such a URL. `fits` checks its parts. The error never quotes the URL. */
export function serverUrl(form: string, fits: (address: ServerAddress) => boolean) {
  const error = `expected ${form}; percent-encode any of / ? # % @ in the login`;
  const isValid = (text: string) => {
    const address = wellFormedAddress(text);
    return address !== undefined && fits(address);
  };
  return z.string({ error }).trim().refine(isValid, { error, abort: true });
}
