import * as z from 'zod';
import { UserError } from '../../platform/errors.ts';

/**
 * Where a page ended: a `position` in the event log, a `queued` delivery, or an event's `id` in a booking's history.
 * An empty one means the start.
 */
const placeSchema = z.strictObject({
  position: z.int().nonnegative().optional(),
  queued: z.object({ score: z.number(), ref: z.string(), sink: z.string() }).optional(),
  id: z.string().optional(),
});

export type Place = z.output<typeof placeSchema>;

export function encodeCursor(place: Place): string {
  return Buffer.from(JSON.stringify(place)).toString('base64url');
}

export function decodeCursor(cursor: string | undefined): Place {
  try {
    return cursor === undefined ? {} : placeSchema.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
  } catch {
    throw new UserError('This is no cursor of an earlier page.', 2);
  }
}
