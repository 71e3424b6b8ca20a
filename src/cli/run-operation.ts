import type { z } from 'zod';
import { type Caller, type Operation, perform } from '../admin/operation.ts';
import type { ConfigOption, JsonOption } from './declare.ts';
import { printable, printJson } from './terminal.ts';
import { withParts } from './with-parts.ts';

export const COMMAND_LINE: Caller = {
  role: 'admin',
  via: 'command line',
  onProgress: (progress) => console.error(printable(progress)),
};

/** Performs one operation and prints its result: as JSON if asked, else through `show`. */
export async function runOperation<Input extends z.ZodObject, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
  input: z.input<Input>,
  options: ConfigOption & JsonOption,
  show: (result: z.output<Output>) => void,
): Promise<z.output<Output>> {
  const result = await withParts(options, (parts) => perform(operation, parts, input, COMMAND_LINE));
  if (options.json) printJson(result);
  else show(result);
  return result;
}
