import { unescape as percentDecode } from 'node:querystring';
import { connectionFailure } from '../outbound/connection-failure.ts';
import { exchange } from '../outbound/exchange.ts';
import type { Outbound } from '../outbound/outbound.ts';

const LIMITS = { timeoutMs: 10_000, maxReplyBytes: 4096 };

/** Tells why the call failed, if it did, in words that never hold the address. */
export async function callHeartbeat(address: string, outbound: Outbound): Promise<string | undefined> {
  const { origin, pathname, search, username, password } = new URL(address);
  const headers: Record<string, string> = { 'user-agent': 'Weiche' };
  if (username || password) {
    headers.authorization = `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString('base64')}`;
  }
  try {
    const request = { origin, path: pathname + search, method: 'GET', headers };
    const { status } = await exchange(await outbound.dispatcher(), request, LIMITS);
    return status < 300 ? undefined : `HTTP ${status}`;
  } catch (error) {
    return connectionFailure(error).reason;
  }
}
