import { z } from 'zod';

const PLACEHOLDER = { type: 'string', pattern: '\\$\\{.+\\}' };

/** What may be written in the file: the input side of the zod schema. */
export function inputSchema(configSchema) {
  return z.toJSONSchema(configSchema, {
    io: 'input',
    target: 'draft-7',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      // zod omits the default of a transformed value. Put it back for flags, numbers and lists, where input and
      // output are alike.
      const { type, defaultValue } = zodSchema._zod.def;
      const isPlain = type === 'default' && [defaultValue].flat().every((value) => typeof value !== 'object');
      if (isPlain) jsonSchema.default = defaultValue;
    },
  });
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

/** Fixed choices are taken in any letter case, and a JSON Schema's patterns have no flag for that. */
function inAnyCase(rules) {
  const choices = (rules.enum ?? [rules.const]).filter((choice) => typeof choice === 'string');
  const eitherCase = (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`;
  const patterns = choices.map((choice) =>
    choice.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&').replace(/[a-z]/gi, eitherCase),
  );
  return patterns.length > 0 ? [{ type: 'string', pattern: `^(${patterns.join('|')})$` }] : [];
}

function allowPlaceholders(schema) {
  if (typeof schema !== 'object') return schema;
  const { description, default: fallback, oneOf, anyOf = oneOf, ...rules } = schema;
  const notes = { description, default: fallback };
  // With a placeholder for its `type`, a sink may fit several branches, so "one of" becomes "any of".
  if (anyOf) return { ...notes, ...rules, anyOf: anyOf.map(allowPlaceholders) };
  if (rules.type === 'array') return { ...schema, items: allowPlaceholders(rules.items) };
  if (rules.type === 'object') {
    const properties = rules.properties && mapValues(rules.properties, allowPlaceholders);
    return { ...schema, properties, additionalProperties: allowPlaceholders(rules.additionalProperties) };
  }
  const takesAnyText =
    [rules.type].flat().includes('string') && !(rules.pattern || rules.format || rules.enum || rules.const);
  return takesAnyText
    ? schema
    : { ...notes, anyOf: [rules, ...inAnyCase(rules), { $ref: '#/definitions/placeholder' }] };
}

/** The text of config/weiche.schema.json, by which editors complete and check the file. */
export function editorSchema(configSchema) {
  const { $schema, ...root } = allowPlaceholders(inputSchema(configSchema));
  const schema = {
    $schema,
    title: 'Weiche configuration',
    ...root,
    patternProperties: { '^x-': { description: 'Ignored; a place for anchors.' } },
    definitions: { ...root.definitions, placeholder: PLACEHOLDER },
  };
  return `${JSON.stringify(schema, null, 2)}\n`;
}

const draft7 = (schema) => z.toJSONSchema(schema, { io: 'input', target: 'draft-7' });
const definition = (name) => ({ $ref: `#/definitions/${name}` });

/**
 * The text of config/event.schema.json. The input side allows unknown fields, which later releases may add.
 * `exported` is what the package exports.
 */
export function consumerSchema(exported) {
  const { $schema, ...root } = draft7(exported.eventSchema);
  const bookings = {
    RufbusleBooking: exported.rufbusleBookingEventSchema,
    BookbaseBooking: exported.bookbaseBookingEventSchema,
  };
  const definitions = {};
  for (const [name, schema] of Object.entries(bookings)) {
    const { required, properties } = draft7(schema);
    const narrowed = { type: 'object', required, properties: { data: definition(name) } };
    definitions[name] = properties.data;
    definitions[`${name}Event`] = { allOf: [{ $ref: '#' }, narrowed] };
  }
  // `data` may be anything. The bookings are named here too, since code generators skip what nothing refers to.
  root.properties.data.anyOf = [...Object.keys(bookings).map(definition), {}];
  return `${JSON.stringify({ $schema, title: 'Weiche event', ...root, definitions }, null, 2)}\n`;
}
