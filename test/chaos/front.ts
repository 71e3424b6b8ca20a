import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Agent, request } from 'undici';
import type { Random } from '../../src/cli/simulator/random.ts';
import { signature } from '../support/bodies.ts';
import { listenOnLoopback } from '../support/loopback-server.ts';
import type { GatewayNode } from './gateway-node.ts';
import { SIGNATURE_HEADERS } from './senders.ts';
import type { Traffic } from './traffic.ts';

const GIVE_UP_MS = 15_000;

/**
 * The load balancer before the receivers. An acknowledgement counts here, even if the sender never hears of it.
 * One sender plays all sources, so each request is signed here as its source would.
 */
export async function startFront(receivers: GatewayNode[], traffic: Traffic, random: Random) {
  const dispatcher = new Agent({ headersTimeout: GIVE_UP_MS });
  const front = { cutsReplies: false, slowestMs: 0, statuses: {} as Record<number, number> };
  let turn = 0;

  async function forward(body: string, source: string): Promise<number> {
    const running = receivers.filter(({ state }) => state === 'running');
    const node = running[turn++ % running.length] ?? receivers[0];
    const [start, freezes, wasFrozen] = [performance.now(), node.freezes, node.state === 'frozen'];
    const headers = { 'content-type': 'application/json', [SIGNATURE_HEADERS[source]]: signature(body) };
    const status = await request(`${node.url}/hooks/${source}`, { method: 'POST', headers, body, dispatcher })
      .then((answer) => answer.body.dump().then(() => answer.statusCode))
      .catch(() => 0);
    if (!wasFrozen && node.freezes === freezes) front.slowestMs = Math.max(front.slowestMs, performance.now() - start);
    front.statuses[status] = (front.statuses[status] ?? 0) + 1;
    return status;
  }

  const server = await listenOnLoopback(
    createServer({ keepAliveTimeout: 60_000 }, async (incoming, response) => {
      const body = await text(incoming).catch(() => undefined);
      if (!body) return;
      // A `feed.updated` is no event of the checker's.
      const event = traffic.webhooks.get(body);
      if (event) event.firstSentAt ??= performance.now();
      const status = await forward(body, event?.source ?? 'musterstadt');
      if (event && status >= 200 && status < 300 && event.acknowledgedAt === undefined) {
        event.acknowledgedAt = performance.now();
        traffic.acknowledged++;
      }
      if (front.cutsReplies && random.chance(0.5)) response.destroy();
      else response.writeHead(status || 502).end();
    }),
  );
  return Object.assign(front, {
    url: `http://127.0.0.1:${server.port}`,
    stop: () => Promise.all([server.stop(), dispatcher.destroy()]),
  });
}
