import * as z from 'zod';
import type { WeicheEvent } from '../../events/event.ts';

/** A value that a condition can read. `dyn` is for one that may be null, or whose type is not fixed. */
export class Field {
  constructor(
    readonly type: 'string' | 'int' | 'double' | 'bool' | 'list<string>' | 'dyn',
    readonly options: {
      /** All the values that it can have. */
      values?: readonly string[];
      /** For one that does not stand in the event under its own name. */
      derive?: (event: WeicheEvent) => unknown;
    } = {},
  ) {}
}

export interface Fields {
  [name: string]: Field | Fields;
}

function fieldOf(schema: z.core.$ZodType): Field | Fields {
  if (schema instanceof z.ZodOptional) return fieldOf(schema.unwrap());
  if (schema instanceof z.ZodObject) return fieldsOf(schema);
  if (schema instanceof z.ZodEnum) return new Field('string', { values: schema.options.map(String) });
  if (schema instanceof z.ZodNumber) return new Field(schema.format?.includes('int') ? 'int' : 'double');
  if (schema instanceof z.ZodBoolean) return new Field('bool');
  return new Field(schema._zod.def.type === 'string' ? 'string' : 'dyn');
}

export function fieldsOf(schema: z.ZodObject): Fields {
  return Object.fromEntries(Object.entries(schema.shape).map(([name, inner]) => [name, fieldOf(inner)]));
}

export function fieldAt(root: Fields, path: readonly string[]): Field | Fields | undefined {
  let found: Field | Fields | undefined = root;
  for (const name of path) {
    if (!found || found instanceof Field) return found;
    found = Object.hasOwn(found, name) ? found[name] : undefined;
  }
  return found;
}

/** Every field that any of them has. Where they disagree on a type, it is left open. */
export function mergeFields(all: readonly Fields[]): Fields {
  const merged: Fields = {};
  for (const [name, next] of [...new Set(all)].flatMap((fields) => Object.entries(fields))) {
    const known = merged[name];
    if (!known) merged[name] = next;
    else if (!(known instanceof Field || next instanceof Field)) merged[name] = mergeFields([known, next]);
    else if (known.type !== next.type) merged[name] = new Field('dyn');
  }
  return merged;
}

/** The paths of all values, such as `data.booking.id`. */
export function fieldPaths(fields: Fields): string[] {
  return Object.entries(fields).flatMap(([name, inner]) =>
    inner instanceof Field ? [name] : fieldPaths(inner).map((path) => `${name}.${path}`),
  );
}
