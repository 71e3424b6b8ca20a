import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

/** Each may import only those before it. */
const ORDER = `runtime log settings events outbound redis sources routing gtfs wording sinks store jobs
  intake delivery replay feeds rides reconcile alarms backup erase config wiring
  dashboard admin doctor gateway.ts simulator demo cli index.ts`.split(/\s+/);

/** These are held to less than that. */
const ONLY = {
  events: [],
  simulator: [],
  routing: ['settings', 'events'],
  wording: ['events'],
  store: ['runtime', 'log', 'events'],
  'index.ts': ['events'],
};

const partOf = (path: string) => path.split('/')[0];

function importsOf(file: string): string[] {
  // The dashboard's page runs in a browser, and takes only the types of the answers that it shows.
  const skipped = partOf(file) === 'dashboard' ? /^import type [^;]+;/gm : /$^/g;
  const source = readFileSync(join('src', file), 'utf8').replace(skipped, '');
  return [...source.matchAll(/(?:from |import\(?\s*)'(\.[^']+)'/g)].map(([, path]) => join(dirname(file), path));
}

test('imports point one way', () => {
  const files = readdirSync('src', { recursive: true, encoding: 'utf8' }).filter((file) => /\.tsx?$/.test(file));
  expect(files.map(partOf).filter((part) => !ORDER.includes(part))).toEqual([]);
  const imports = files.flatMap((file) => importsOf(file).map((imported) => [file, imported]));
  const wrong = imports.filter(([file, imported]) => {
    const part = partOf(file);
    return ![part, ...(ONLY[part] ?? ORDER.slice(0, ORDER.indexOf(part)))].includes(partOf(imported));
  });
  expect(imports.length).toBeGreaterThan(files.length);
  expect(wrong).toEqual([]);
});
