import { createServer } from 'node:http';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { publicApp } from '../../src/intake/public-app.ts';
import { responseMetrics } from '../../src/intake/response-metrics.ts';
import { listenOnLoopback } from '../support/loopback-server.ts';

test("a webhook that fails unexpectedly is counted, and logged without the arguments of Redis's command", async () => {
  const error = Object.assign(new Error('WRONGTYPE'), { command: { name: 'mget', args: ['confidential'] } });
  const handlers: any = { webhooks: () => ({ receive: () => Promise.reject(error) }) };
  const lines: string[] = [];
  const server = await listenOnLoopback(
    createServer(publicApp(handlers, pino({}, { write: (line) => lines.push(line) }))),
  );
  onTestFinished(server.stop);

  const { status } = await fetch(`http://127.0.0.1:${server.port}/hooks/town`, { method: 'POST' });
  expect(status).toBe(500);
  expect(lines).toEqual([expect.stringContaining('WRONGTYPE')]);
  expect(lines[0]).not.toContain('confidential');
  expect(await responseMetrics.metrics()).toContain('weiche_answers_total{status="500"} 1');
});
