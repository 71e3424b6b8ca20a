import { pino } from 'pino';
import type * as z from 'zod';
import { type Caller, type Operation, perform } from '../admin/operation.ts';
import { loadConfig } from '../gateway/config/load-config.ts';
import { type ManagedMode, openCore } from '../gateway/core.ts';
import { createServices, type Services } from '../gateway/services.ts';
import { UserError } from '../platform/errors.ts';
import { isConnectionLost } from '../store/redis/failures.ts';
import type { ConfigOption, JsonOption } from './options.ts';
import { printable, printJson } from './terminal.ts';

/** Runs a command on the store of a configuration, beside whatever gateway is running on it. */
export async function withServices<Result>(
  options: ConfigOption,
  command: (services: Services) => Promise<Result>,
  managed: ManagedMode = 'attach',
): Promise<Result> {
  const config = await loadConfig(options.config);
  const core = await openCore(() => config, managed, pino({ level: 'silent' }));
  try {
    if (!(await core.redis.whenReady(core.store.redis, 0))) throw new UserError((await core.redis.durability()).detail);
    return await command(createServices(core, config));
  } catch (error) {
    if (error instanceof UserError || !isConnectionLost(error)) throw error;
    throw new UserError('Redis went away before the command was done. It may have been carried out in part.');
  } finally {
    await core.redis.close();
  }
}

export const COMMAND_LINE: Caller = {
  role: 'admin',
  via: 'command line',
  onProgress: (progress) => console.error(printable(progress)),
};

async function withRides<Result>({ rides }: Services, command: () => Promise<Result>): Promise<Result> {
  await rides.load();
  try {
    // `load` does not wait for a slow Redis, and an older stop list would undo the newer one.
    await rides.refresh();
    return await command();
  } finally {
    await rides.stop();
  }
}

/** Performs one operation and prints its result: as JSON if asked, else through `show`. */
export async function runOperation<Input extends z.ZodObject, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
  input: z.input<Input>,
  options: ConfigOption & JsonOption,
  show: (result: z.output<Output>) => void,
): Promise<z.output<Output>> {
  const result = await withServices(options, (services) => {
    const run = () => perform(operation, services, input, COMMAND_LINE);
    return operation.needsRides ? withRides(services, run) : run();
  });
  if (options.json) printJson(result);
  else show(result);
  return result;
}
