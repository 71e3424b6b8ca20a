import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

/** Each may import only those before it. */
const ORDER =
  'platform events routing store intake delivery timetable bookings health gateway admin cli index.ts'.split(' ');

/** These may import even less. */
const ONLY = {
  'store/': ['store/', 'platform/', 'events/'],
  'cli/simulator/': ['cli/simulator/'],
  'index.ts': ['events/', 'intake/sources/rufbusle/booking.ts', 'intake/sources/bookbase/booking.ts'],
};

const folderOf = (path: string) => path.split('/')[0];

function importsOf(file: string): string[] {
  const source = readFileSync(join('src', file), 'utf8');
  return [...source.matchAll(/(?:from |import\(?\s*)'(\.[^']+)'/g)].map(([, path]) => join(dirname(file), path));
}

function mayImport(file: string, imported: string): boolean {
  const only = Object.entries(ONLY).find(([start]) => file.startsWith(start))?.[1];
  if (only) return only.some((start) => imported.startsWith(start));
  return ORDER.indexOf(folderOf(imported)) <= ORDER.indexOf(folderOf(file));
}

test('imports point one way', () => {
  const files = readdirSync('src', { recursive: true, encoding: 'utf8' }).filter((file) => /\.tsx?$/.test(file));
  expect(files.map(folderOf).filter((folder) => !ORDER.includes(folder))).toEqual([]);
  const imports = files.flatMap((file) => importsOf(file).map((imported) => [file, imported]));
  expect(imports.length).toBeGreaterThan(files.length);
  expect(imports.filter(([file, imported]) => !mayImport(file, imported))).toEqual([]);
});
