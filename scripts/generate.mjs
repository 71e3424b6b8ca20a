// Writes what is derived from the zod schemas. Run `npm run build` first.
import { readFileSync, writeFileSync } from 'node:fs';
import { configSchema } from '../dist/gateway/config/schema.js';
import * as exported from '../dist/index.js';
import { consumerSchema, editorSchema } from './json-schema.mjs';
import { referencePage } from './reference.mjs';

const page = new URL('../docs/configuration.md', import.meta.url);

writeFileSync(new URL('../config/weiche.schema.json', import.meta.url), editorSchema(configSchema));
writeFileSync(new URL('../config/event.schema.json', import.meta.url), consumerSchema(exported));
writeFileSync(page, referencePage(configSchema, readFileSync(page, 'utf8')));
