import { pino } from 'pino';
import { isStoreAway } from '../admin/store-away.ts';
import { loadConfig } from '../config/load-config.ts';
import { UserError } from '../log/user-error.ts';
import { type ManagedMode, openCore } from '../wiring/core.ts';
import { assemble, type Parts } from '../wiring/parts.ts';
import type { ConfigOption } from './declare.ts';

/** Runs a command on the store of a configuration, beside whatever gateway is running on it. */
export async function withParts<Result>(
  options: ConfigOption,
  command: (parts: Parts) => Promise<Result>,
  managed: ManagedMode = 'attach',
): Promise<Result> {
  const config = await loadConfig(options.config);
  const core = await openCore(() => config, managed, pino({ level: 'silent' }));
  try {
    if (!(await core.redis.whenReady(core.store.redis, 0))) throw new UserError((await core.redis.durability()).detail);
    return await command(assemble(core, config));
  } catch (error) {
    if (error instanceof UserError || !(await isStoreAway(core, error))) throw error;
    throw new UserError('Redis went away before the command was done. It may have been carried out in part.');
  } finally {
    await core.redis.close();
  }
}
