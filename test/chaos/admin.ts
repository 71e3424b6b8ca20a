import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../support/until.ts';
import { ADMIN_TOKEN } from '../support/weiche.ts';
import type { Trouble } from './checker/health.ts';
import type { Period } from './checker/records.ts';
import type { GatewayNode } from './gateway-node.ts';

const ASK_EVERY_MS = 500;
const MAX_WAIT_MS = 120_000;

/** Does through the admin API what a person would, and notes whenever the health says that all is well. */
export class Admin {
  readonly allClears: Period[] = [];
  /** Those that the campaign knows of without looking at the sinks. */
  readonly troubles: Trouble[] = [];
  /** Of the last answer. */
  problems: { code: string; name?: string }[] = [];
  #turn = 0;
  #isWatching = true;

  constructor(private readonly nodes: GatewayNode[]) {}

  /** Tries again until it succeeds, since other faults may be under way. */
  async post(path: string, body: object = {}, isGood = (_answer: any) => true): Promise<any> {
    const attempt = async () => {
      const answer = await this.#call(path, { method: 'POST', body: JSON.stringify(body) });
      if (isGood(answer)) return answer;
      throw new Error(JSON.stringify(answer));
    };
    return until(
      `POST ${path}`,
      () => attempt().catch((error) => sleep(300).then(() => Promise.reject(error))),
      MAX_WAIT_MS,
    );
  }

  /** The wide window, as each night. */
  reconcile(): Promise<void> {
    return this.post('/reconciliation/run', {}, ({ runs }) => !runs[0].error);
  }

  /** Gives the result. */
  async refreshFeed(): Promise<string> {
    return (await this.post('/feeds/timetable/refresh', {}, ({ result }) => result !== 'failed')).result;
  }

  async isWell(): Promise<boolean> {
    const from = performance.now();
    const { verdict, problems } = await this.#call('/overview');
    if (verdict === 'ok') this.allClears.push({ from, until: performance.now() });
    this.problems = problems;
    return verdict === 'ok';
  }

  /** Records a trouble that lasts as long as `meanwhile`, and asks for the health at its end. */
  async during(what: string, showsAfterMs: number | undefined, meanwhile?: () => Promise<unknown>): Promise<void> {
    const from = performance.now();
    await meanwhile?.();
    await this.isWell().catch(() => {});
    this.troubles.push({ what, from, until: performance.now(), showsAfterMs });
  }

  async watch(): Promise<void> {
    while (this.#isWatching) {
      await this.isWell().catch(() => {});
      await sleep(ASK_EVERY_MS);
    }
  }

  stop(): void {
    this.#isWatching = false;
  }

  async #call(path: string, init: RequestInit = {}): Promise<any> {
    const running = this.nodes.filter(({ state, adminUrl }) => state === 'running' && adminUrl);
    if (running.length === 0) throw new Error('no node is running');
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-type': 'application/json' };
    const response = await fetch(`${running[this.#turn++ % running.length].adminUrl}/api${path}`, { ...init, headers });
    if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
    return response.json();
  }
}
