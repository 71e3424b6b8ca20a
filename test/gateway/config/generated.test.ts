import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { consumerSchema, editorSchema } from '../../../scripts/json-schema.mjs';
import { referencePage } from '../../../scripts/reference.mjs';
import { configSchema } from '../../../src/gateway/config/schema.ts';
import * as exported from '../../../src/index.ts';

const REMEDY = 'run: npm run build && node scripts/generate.mjs';
const read = (path: string) => readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8');

test('the JSON Schema is up to date', () => {
  expect(read('config/weiche.schema.json'), REMEDY).toBe(editorSchema(configSchema));
});

test("the event's JSON Schema is up to date", () => {
  expect(read('config/event.schema.json'), REMEDY).toBe(consumerSchema(exported));
});

test('the configuration reference is up to date', () => {
  const page = read('docs/configuration.md');
  expect(page, REMEDY).toBe(referencePage(configSchema, page));
});
