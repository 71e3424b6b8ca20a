import type { WeicheEvent } from '../../events/event.ts';
import { holdsBigInteger } from '../../platform/exact-json.ts';
import { BigInteger, isJsonObject, type JsonObject, valueAt } from '../../platform/json.ts';
import type { FieldUse, RequiredText } from './field-uses.ts';
import { Field, type Fields, fieldAt } from './fields.ts';

type Reader = (value: unknown, event: WeicheEvent) => unknown;

/** CEL's `int` has 64 bits. */
function withBigints(value: unknown): unknown {
  if (value instanceof BigInteger) return BigInt(value.digits);
  if (Array.isArray(value)) return value.map(withBigints);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withBigints(inner)]));
}

// A value of the wrong type counts as absent. Otherwise `data.transportMode != "TAXI"` would hold for a null,
// and the ride would go to an operator on no evidence.
const AS_TYPE: Record<Field['type'], (value: unknown) => unknown> = {
  string: (value) => (typeof value === 'string' ? value : undefined),
  int: (value) => (Number.isInteger(value) ? BigInt(value as number) : undefined),
  double: (value) => (typeof value === 'number' ? value : undefined),
  bool: (value) => (typeof value === 'boolean' ? value : undefined),
  'list<string>': (value) => (Array.isArray(value) ? value : undefined),
  dyn: (value) => (holdsBigInteger(value) ? withBigints(value) : value),
};

function fieldReader({ type, options: { derive } }: Field): Reader {
  const asType = AS_TYPE[type];
  return derive ? (_value, event) => asType(derive(event)) : asType;
}

function objectReader(fields: Fields, uses: readonly FieldUse[], depth: number): Reader {
  const ofWhole = uses.filter(({ path }) => path.length <= depth);
  const readers = Object.entries(fields).flatMap(([name, inner]) => {
    const own = uses.filter(({ path, tested }) => (path.length <= depth ? !tested : path[depth] === name));
    if (own.length === 0) return [];
    return [{ name, read: inner instanceof Field ? fieldReader(inner) : objectReader(inner, own, depth + 1) }];
  });
  // An absent object reads as an empty one, so that `has(a.b.c)` is false and no error, unless `has(a.b)` asks.
  const mayBeAbsent = ofWhole.some(({ tested }) => tested);
  return (value, event) => {
    const given = isJsonObject(value) ? value : undefined;
    if (!given && mayBeAbsent) return undefined;
    const copy: JsonObject = {};
    for (const { name, read } of readers) copy[name] = read(given?.[name], event);
    return copy;
  };
}

const variablesOf = (event: WeicheEvent): JsonObject => ({ data: event.data, event, ride: event.ride, raw: event });

/** Makes a condition's variables from an event. Only the fields that it names are converted or derived. */
export function inputReader(fields: Fields, uses: readonly FieldUse[]): (event: WeicheEvent) => JsonObject {
  const read = objectReader(fields, uses, 0);
  return (event) => read(variablesOf(event), event) as JsonObject;
}

/** The condition is false for an event whose `field` is any other text than `texts`. */
export interface TextFilter {
  /** Filters with the same `field` read the same value. */
  field: string;
  read(event: WeicheEvent): unknown;
  texts: ReadonlySet<string>;
}

/** Undefined unless the condition reads the field just as it stands in the event. */
export function textFilter(fields: Fields, { path, texts }: RequiredText): TextFilter | undefined {
  const field = fieldAt(fields, path);
  if (!(field instanceof Field) || field.options.derive) return undefined;
  const isText = field.type === 'dyn' || (field.type === 'string' && fieldAt(fields, path.slice(0, -1)) !== field);
  if (!isText) return undefined;
  return { field: JSON.stringify(path), read: (event) => valueAt(variablesOf(event), ...path), texts: new Set(texts) };
}
