import { Agent, request } from 'undici';
import type * as z from 'zod';
import type { Operation } from '../../admin/operation.ts';
import { UserError } from '../../platform/errors.ts';

/** The demo looks at the gateway from outside, as the dashboard, an operator and a journey planner do. */
export class GatewayClient {
  readonly #agent = new Agent();

  constructor(
    readonly dashboardUrl: string,
    readonly token: string,
    private readonly signal: AbortSignal,
  ) {}

  /** `id` fills the path's parameter. */
  async ask<Output extends z.ZodType>(operation: Operation<z.ZodObject, Output>, id = ''): Promise<z.output<Output>> {
    const { method } = operation;
    const answer = await this.#fetch(`${this.dashboardUrl}/api${operation.path.replace(':id', id)}`, {
      method,
      headers: { authorization: `Bearer ${this.token}`, 'content-type': 'application/json' },
      body: method === 'POST' ? '{}' : undefined,
    });
    return operation.output.parse(await answer.json());
  }

  async download(url: string): Promise<Buffer> {
    return Buffer.from(await (await this.#fetch(url)).arrayBuffer());
  }

  /** As a browser does for a button on the page at `url`. */
  async press(url: string, form: Record<string, string>): Promise<void> {
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    await (await this.#fetch(url, { method: 'POST', headers, body: String(new URLSearchParams(form)) })).dump();
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }

  async #fetch(url: string, options?: Parameters<typeof request>[1]) {
    const { statusCode, body } = await request(url, { ...options, dispatcher: this.#agent, signal: this.signal });
    if (statusCode >= 400) throw new UserError(`${url} answered ${statusCode}: ${await body.text()}`);
    return body;
  }
}
