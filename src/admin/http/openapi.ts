import * as z from 'zod';
import { VERSION } from '../../platform/package.ts';
import { reasonSchema } from '../../platform/reason-schema.ts';
import type { Operation } from '../operation.ts';

const PLACEHOLDER = /:(\w+)/g;

const FAILURES = {
  400: 'The input is wrong.',
  401: 'The token is missing or wrong.',
  403: 'The viewer token changes nothing.',
  404: 'A name or id is not known.',
  409: 'It cannot be done in the present state.',
  429: 'Too many wrong tokens.',
  503: 'Redis cannot be reached.',
};

function jsonSchema(schema: z.ZodType, io: 'input' | 'output') {
  const { $schema: _dialect, ...described } = z.toJSONSchema(schema, { io, unrepresentable: 'any' });
  return described;
}

const asJson = (schema: object) => ({ 'application/json': { schema } });

function describe({ method, path, summary, input, output }: Operation) {
  const { properties = {}, required = [] } = jsonSchema(input, 'input');
  const inPath = [...path.matchAll(PLACEHOLDER)].map(([, name]) => name);
  const fields = Object.entries(properties);
  const parameters = fields
    .filter(([name]) => method === 'GET' || inPath.includes(name))
    .map(([name, schema]) => {
      const isInPath = inPath.includes(name);
      return { name, in: isInPath ? 'path' : 'query', required: isInPath || required.includes(name), schema };
    });
  const body = {
    type: 'object',
    properties: Object.fromEntries(fields.filter(([name]) => !inPath.includes(name))),
    required: required.filter((name) => !inPath.includes(name)),
    additionalProperties: false,
  };
  const failures = Object.entries(FAILURES)
    .filter(([status]) => method === 'POST' || status !== '403')
    .map(([status, description]) => [status, { description, content: asJson({ $ref: '#/components/schemas/Error' }) }]);
  return {
    operationId: method.toLowerCase() + path.replace(/\W+(\w)/g, (_match, letter: string) => letter.toUpperCase()),
    summary,
    parameters,
    requestBody: method === 'POST' ? { required: body.required.length > 0, content: asJson(body) } : undefined,
    responses: {
      200: { description: summary, content: asJson(jsonSchema(output, 'output')) },
      ...Object.fromEntries(failures),
    },
  };
}

export function openApiDocument(operations: Operation[]) {
  const paths: Record<string, object> = {};
  for (const operation of operations) {
    const path = `/api${operation.path.replace(PLACEHOLDER, '{$1}')}`;
    paths[path] = { ...paths[path], [operation.method.toLowerCase()]: describe(operation) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Weiche admin API', version: VERSION },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      schemas: { Error: jsonSchema(z.object({ error: z.string(), codedError: reasonSchema.optional() }), 'output') },
    },
  };
}
