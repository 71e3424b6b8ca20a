// `--set field=value` of `send` and `explain`.

import { Option } from 'commander';
import * as z from 'zod';
import { TEST_PREFIX } from '../events/event-types.ts';
import type { Sender } from '../intake/sources/sender.ts';
import { type Request, withValueIn } from '../intake/sources/webhook/places.ts';
import { UserError } from '../platform/errors.ts';
import { parseExactly } from '../platform/exact-json.ts';
import { isJsonObject, type JsonObject, valueAt } from '../platform/json.ts';
import { unknownName } from '../platform/suggestions.ts';
import { ID_FIELDS, isNamedField, type SourceRides } from '../timetable/rides/source-rides.ts';

export interface SetOption {
  set?: string[];
}

export function setOption(): Option {
  return new Option(
    '--set <field=value>',
    "change a field of the booking's data; ride.line=R7 or ride.boardingStop=Rathaus picks such a trip or stop " +
      'from the timetable. For a webhook source, any field of the body, or header.NAME. May be repeated',
  ).argParser((given, earlier: string[] = []) => [...earlier, given]);
}

/** Each documented field, by its path with dots. */
function fieldsOf({ shape }: z.ZodObject, prefix = ''): [string, z.ZodType][] {
  return Object.entries<z.ZodType>(shape).flatMap(([name, field]) =>
    field instanceof z.ZodObject
      ? fieldsOf(field, `${prefix}${name}.`)
      : [[prefix + name, field] as [string, z.ZodType]],
  );
}

/** The value in the field's own type: "3" is a number for `seats`, and a text for `tripId`. */
function typedValue(name: string, field: z.ZodType, text: string): unknown {
  const isLiteral = /^(true|false|null|-?\d+)$/.test(text);
  const asLiteral = isLiteral ? field.safeParse(JSON.parse(text.replace(/^(-?)0+(?=\d)/, '$1'))) : undefined;
  const parsed = asLiteral?.success ? asLiteral : field.safeParse(text);
  if (parsed.success) return parsed.data;
  throw new UserError(`--set ${name}: ${JSON.stringify(text)} does not fit. ${parsed.error.issues[0]?.message}.`, 2);
}

/** A ride is never sent but looked up, so this gives the field and the id that lead to such a ride. */
function idFor(field: string, name: string, rides: SourceRides | undefined): [field: string, id: string] {
  if (!isNamedField(field)) {
    const settable = Object.keys(ID_FIELDS).map((each) => `ride.${each}`);
    throw new UserError(
      `Of a ride, only ${settable.join(', ')} can be set. Its time follows from tripId, rideDate and boardingStopId.`,
      2,
    );
  }
  const known = rides?.namesOf(field) ?? [];
  if (known.length === 0) {
    throw new UserError(
      `ride.${field} comes from the timetable, and this source has none yet. A gtfs sink fetches it once \`weiche serve\` runs.`,
      2,
    );
  }
  const found = known.find((each) => each.name === name);
  if (!found) throw unknownName(`ride.${field}`, name, [...new Set(known.map((each) => each.name))]);
  return [ID_FIELDS[field], found.id];
}

function withValue(object: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  const fields: JsonObject = isJsonObject(object) ? object : {};
  return { ...fields, [key]: withValue(fields[key], rest, value) };
}

/** A sample's made-up stops are on no real trip, which would leave the ride without names and a time. */
function withStopsOfTrip(data: unknown, rides: SourceRides | undefined): unknown {
  if (!isJsonObject(data)) return data;
  const ends = rides?.feeds.map(({ index }) => index?.endsOf(String(data.tripId))).find(Boolean) ?? {};
  const replacements = Object.entries(ends).filter(([field]) => String(data[field]).startsWith(TEST_PREFIX));
  return { ...data, ...Object.fromEntries(replacements) };
}

/** A copy of a booking's `data` with the assignments applied. A leading `data.` or `booking.` may be left out. */
export function withFieldsSet(data: unknown, assignments: string[], sender: Sender, rides: SourceRides | undefined) {
  const fields = new Map(sender.bookings && fieldsOf(sender.bookings.data));
  const changed = assignments.reduce((result, assignment) => {
    const [, given, text] = /^(?:data\.)?([^=]+)=(.*)$/s.exec(assignment) ?? [];
    if (given === undefined || text === undefined) throw new UserError('--set takes field=value, such as seats=3.', 2);
    const [name, value] = given.startsWith('ride.') ? idFor(given.slice('ride.'.length), text, rides) : [given, text];
    const path = fields.has(name) ? name : `booking.${name}`;
    const field = fields.get(path);
    if (!field) throw unknownName(`${sender.title} field`, name, [...fields.keys()]);
    return withValue(result, path.split('.'), typedValue(name, field, value));
  }, data);
  return withStopsOfTrip(changed, rides);
}

/** No schema says what type a field has, so a value that is JSON counts as that, and any other as text. */
function jsonOrText(text: string): unknown {
  try {
    // Large numbers are recognised only inside an object or a list.
    return valueAt(parseExactly(`{"value":${text}}`), 'value');
  } catch {
    return text;
  }
}

/** For a `webhook` source. A field of the body may start with `data.`, as in a condition, or with `body.`. */
export function withPlacesSet(request: Request, assignments: string[]): Request {
  return assignments.reduce((result, assignment) => {
    const [, start, path, text] = /^(data\.|body\.|header\.)?([^=]+)=(.*)$/s.exec(assignment) ?? [];
    if (path === undefined || text === undefined)
      throw new UserError('--set takes field=value, such as data.total=3.', 2);
    return start === 'header.'
      ? withValueIn(result, start + path, text)
      : withValueIn(result, `body.${path}`, jsonOrText(text));
  }, request);
}
