import { eventSchema, type WeicheEvent } from '../../../events/event.ts';
import { SENDERS } from '../../../intake/sources/registry.ts';
import { isJsonObject } from '../../../platform/json.ts';
import { Field, type Fields, fieldAt, fieldsOf, mergeFields } from '../../../routing/conditions/fields.ts';
import { sqsJson } from './json.ts';

const MAX_VALUE_BYTES = 4096;
/** For all fields together that neither Weiche nor a sender documents. */
const MAX_UNDOCUMENTED_BYTES = 16 * 1024;

const DOCUMENTED: Fields = {
  ...fieldsOf(eventSchema),
  data: mergeFields(Object.values(SENDERS).map(({ bookings }) => (bookings ? fieldsOf(bookings.data) : {}))),
};

const bytesOf = (value: unknown) => Buffer.byteLength(sqsJson(value as WeicheEvent));

/**
 * The event without its long values, and without most of its undocumented fields if there are very many.
 * A value is kept whole or not at all, so that nothing in the result is wrong.
 */
export function shortened(event: WeicheEvent): WeicheEvent {
  let room = MAX_UNDOCUMENTED_BYTES;
  function shortPartOf(object: object, documented: Field | Fields | undefined): object {
    const kept: [string, unknown][] = [];
    for (const [name, value] of Object.entries(object)) {
      const field = documented && !(documented instanceof Field) ? fieldAt(documented, [name]) : undefined;
      if (!field && room <= 0) continue;
      const bytes = bytesOf([name, isJsonObject(value) ? {} : value]);
      if (bytes > MAX_VALUE_BYTES) continue;
      if (!field) room -= bytes;
      kept.push([name, isJsonObject(value) ? shortPartOf(value, field) : value]);
    }
    return Object.fromEntries(kept);
  }
  return { ...(shortPartOf(event, DOCUMENTED) as WeicheEvent), truncated: true };
}
