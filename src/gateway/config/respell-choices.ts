import * as z from 'zod';
import { isJsonObject } from '../../platform/json.ts';

type Schema = z.core.$ZodType;

function amongChoices(choices: Iterable<unknown>, value: unknown): unknown {
  if (typeof value !== 'string') return value;
  const texts = [...choices].filter((choice) => typeof choice === 'string');
  return texts.includes(value) ? value : (texts.find((text) => text.toLowerCase() === value.toLowerCase()) ?? value);
}

function inEachValue(value: unknown, schemaOf: (key: string) => Schema | undefined): unknown {
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => {
      const schema = schemaOf(key);
      return [key, schema ? respellChoices(schema, inner) : inner];
    }),
  );
}

/** Only the kind that the value names may respell it, as another kind may give the same key another meaning. */
function inItsKind(union: z.ZodDiscriminatedUnion, value: unknown): unknown {
  if (!isJsonObject(value)) return value;
  const key = union.def.discriminator;
  const name = amongChoices(union._zod.propValues[key] ?? [], value[key]);
  const kind = union.options.find((option) => option._zod.propValues?.[key]?.has(name as string));
  return kind ? respellChoices(kind, value) : value;
}

/**
 * A copy of `value` in which each fixed choice, written in any letter case, is spelt as the schema spells it.
 * It is done here for all settings, so that a schema needs nothing but `z.enum` or `z.literal`.
 */
export function respellChoices(schema: Schema, value: unknown): unknown {
  const inAll = (schemas: readonly Schema[]) => schemas.reduce((result, each) => respellChoices(each, result), value);
  if (schema instanceof z.ZodEnum) return amongChoices(schema.options, value);
  if (schema instanceof z.ZodLiteral) return amongChoices(schema.values, value);
  if (schema instanceof z.ZodObject) {
    return inEachValue(value, (key) => (Object.hasOwn(schema.shape, key) ? schema.shape[key] : undefined));
  }
  if (schema instanceof z.ZodRecord) return inEachValue(value, () => schema.valueType);
  if (schema instanceof z.ZodArray) {
    return Array.isArray(value) ? value.map((item) => respellChoices(schema.element, item)) : value;
  }
  if (schema instanceof z.ZodDiscriminatedUnion) return inItsKind(schema, value);
  if (schema instanceof z.ZodUnion) return inAll(schema.options);
  if (schema instanceof z.ZodPipe) return inAll([schema.in, schema.out]);
  // Optional values, defaults and the like.
  const { innerType } = schema._zod.def as { innerType?: Schema };
  return innerType ? respellChoices(innerType, value) : value;
}
