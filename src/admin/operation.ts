import { z } from 'zod';
import { UserError } from '../log/user-error.ts';
import type { Parts } from '../wiring/parts.ts';

export interface Caller {
  role: 'admin' | 'viewer';
  via: 'command line' | 'API' | 'dashboard';
  onProgress?(progress: string): void;
}

/** One thing that an administrator can ask or do. The admin API, the command line and the dashboard are its faces. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodType = z.ZodType> {
  /** A POST changes something: it needs the admin role, and is logged. */
  method: 'GET' | 'POST';
  /** Below `/api`. A `:name` in it is a field of the input; the others come as query (so as text) or JSON body. */
  path: string;
  summary: string;
  input: Input;
  output: Output;
  run(parts: Parts, input: z.output<Input>, caller: Caller): Promise<z.output<Output>>;
}

export function operation<Input extends z.ZodObject, Output extends z.ZodType>(
  definition: Operation<Input, Output>,
): Operation<Input, Output> {
  return definition;
}

export async function perform<Input extends z.ZodObject, Output extends z.ZodType>(
  { input: schema, run }: Operation<Input, Output>,
  parts: Parts,
  input: z.input<Input>,
  caller: Caller,
): Promise<z.output<Output>> {
  const parsed = schema.safeParse(input);
  if (!parsed.success) throw new UserError(z.prettifyError(parsed.error), 2);
  return run(parts, parsed.data, caller);
}
