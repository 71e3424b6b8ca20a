// The admin operations' side of store/previews.ts.

import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { ReasonError } from '../events/wording/reason-error.ts';
import { coded } from '../events/wording/reasons.ts';
import { UserError } from '../platform/errors.ts';
import { MAX_PREVIEW_ITEMS, openPreview, type Preview } from '../store/previews.ts';
import type { Store } from '../store/store.ts';

/** An operation with these fields in its input gets a `Selection` that stores or confirms a preview. */
export const previewInput = {
  dryRun: z.boolean().default(false).describe('Change nothing, and keep the selection as a preview for an hour.'),
  preview: z
    .string()
    .optional()
    .describe("A dry run's `preview`: do exactly what it showed, and only once. The other fields may be left out."),
};

export const previewOutput = {
  dryRun: z.boolean(),
  preview: z
    .string()
    .optional()
    .describe(
      `Pass that of a dry run to the same operation, to carry it out. Absent above ${MAX_PREVIEW_ITEMS} items.`,
    ),
  outdated: z.int().optional().describe('How many items of the preview were left alone, as they had changed or gone.'),
  repeated: z.literal(true).optional().describe('It had been carried out before. This is the result of then.'),
};

/** The preview that a request confirms. Whatever else the request gives must be what the dry run was given. */
export async function requirePreview(
  store: Store,
  action: string,
  { preview: id, ...given }: Record<string, unknown>,
): Promise<Preview> {
  if (given.dryRun) throw new UserError('Give either a preview to carry out, or ask for a dry run.', 2);
  const preview = typeof id === 'string' ? await openPreview(store, id) : undefined;
  if (!preview) throw new ReasonError(coded('preview_expired'));
  if (preview.action !== action) throw new UserError(`This is a preview of another action: ${preview.action}.`, 2);
  for (const [field, value] of Object.entries(given)) {
    // A flag that was left out is false.
    if (!isDeepStrictEqual(value, preview.input[field] ?? false))
      throw new UserError(`\`${field}\` is not what the preview was made with.`, 2);
  }
  return preview;
}

/** The preview's items that begin with `prefix`, without it. */
export function itemsUnder({ items }: Preview, prefix: string): string[] {
  return [...items.keys()].flatMap((item) => (item.startsWith(prefix) ? item.slice(prefix.length) : []));
}
