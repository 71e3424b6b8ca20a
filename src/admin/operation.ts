import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Services } from '../gateway/services.ts';
import { UserError } from '../platform/errors.ts';
import { ConfirmedSelection, DryRunSelection, Selection } from '../store/selection.ts';
import { runRecorded } from './action-log.ts';
import { requirePreview } from './previews.ts';

export interface Caller {
  role: 'admin' | 'viewer';
  via: 'command line' | 'API' | 'dashboard';
  /** Where the request came from. */
  address?: string;
  onProgress?(progress: string): void;
}

/** One query or action of an administrator. The admin API, the command line and the dashboard all call the same one. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodType = z.ZodType> {
  /** A POST changes something: it needs the admin role, and is logged. */
  method: 'GET' | 'POST';
  /** Below `/api`. A `:name` in it is a field of the input; the others come in the query string or the JSON body. */
  path: string;
  summary: string;
  input: Input;
  output: Output;
  /** Fields of the input that may name a person, and so stay out of the log and the record of actions. */
  privateFields?: string[];
  /** It looks rides up, so a command loads the timetables and stop lists first. A gateway always has them. */
  needsRides?: true;
  /** `selection` is for an operation whose input has the fields of `previewInput`. */
  run(services: Services, input: z.output<Input>, caller: Caller, selection: Selection): Promise<z.output<Output>>;
  /** What the record of actions says of the result, such as `{ dismissed: 3 }`. */
  counts?(output: z.output<Output>): Record<string, number | undefined>;
}

export function operation<Input extends z.ZodObject, Output extends z.ZodType>(
  definition: Operation<Input, Output>,
): Operation<Input, Output> {
  return definition;
}

/**
 * Validates the input and runs the operation. A request that confirms a preview runs with that preview's input.
 * A POST goes into the record of actions, unless it is a dry run or repeats what is done.
 */
export async function perform<Input extends z.ZodObject, Output extends z.ZodType>(
  definition: Operation<Input, Output>,
  services: Services,
  input: z.input<Input>,
  caller: Caller,
): Promise<z.output<Output>> {
  const { store, settings } = services;
  const { path: action, method, privateFields, counts } = definition;
  const fields = definition.input.shape;
  const given = Object.fromEntries(Object.entries(input).filter(([, value]) => value !== undefined));
  const preview = 'preview' in fields && 'preview' in given ? await requirePreview(store, action, given) : undefined;
  const asked = preview ? { ...preview.input, preview: preview.id } : given;
  const parsed = definition.input.safeParse(asked);
  if (!parsed.success) throw new UserError(z.prettifyError(parsed.error), 2);

  const run = (selection: Selection) => definition.run(services, parsed.data, caller, selection);
  if (parsed.data.dryRun === true) {
    const { dryRun: _, ...confirmable } = given;
    return run(new DryRunSelection(store, { action, input: confirmable, rulesVersion: settings.rulesVersion }));
  }
  const selection = preview ? new ConfirmedSelection(store, preview) : new Selection();
  if (method === 'GET' || preview?.isDone) return run(selection);

  // Once something has been written, a lost store may no longer look empty.
  await services.identity.check();
  const shown = Object.entries(preview?.input ?? given)
    .filter(([field]) => field in fields)
    .map(([field, value]) => [field, privateFields?.includes(field) ? '…' : value]);
  const { via, address } = caller;
  // Requests that confirm the same preview are one action.
  const record = { id: preview?.id ?? randomUUID(), action, input: Object.fromEntries(shown), via, address };
  return runRecorded(services, record, () => run(selection), counts);
}
