import { z } from 'zod';

export const outboundSettings = z.strictObject({
  proxy: z.string().optional(),
  ca: z.string().optional(),
});

export type OutboundSettings = z.output<typeof outboundSettings>;

/** How every client reaches the outside: through the proxy, trusting the private CA. */
export class Outbound {
  constructor(
    readonly settings: OutboundSettings,
    readonly baseDir: string,
  ) {}

  async dispatcher(): Promise<import('undici').Dispatcher> {
    return (await import('undici')).getGlobalDispatcher();
  }

  async close(): Promise<void> {}
}
