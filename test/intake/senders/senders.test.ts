import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { STARTERS } from '../../../src/intake/sources/registry.ts';
import { ARCHIVE, startWeiche, type Weiche } from '../../support/weiche.ts';
import { SECRETS, senderContract } from './contract.ts';
import { FIXTURES } from './fixtures.ts';

let weiche: Weiche;

beforeAll(async () => {
  const sources = Object.entries(FIXTURES).map(([name, { settings }]) => [name, { ...settings, secret: SECRETS }]);
  weiche = await startWeiche({
    sources: Object.fromEntries(sources),
    sinks: { archive: { ...ARCHIVE, personalData: 'include' } },
  });
});

afterAll(() => weiche?.dispose());

const archived = () => readFileSync(join(weiche.dir, ARCHIVE.path), 'utf8');

for (const [name, fixture] of Object.entries(FIXTURES)) senderContract(name, fixture, () => weiche, archived);

test('every sender is held to the contract', () => {
  expect(Object.keys(FIXTURES)).toEqual(expect.arrayContaining(Object.keys(STARTERS)));
});

test("no code outside the senders' folders tells them apart by name", () => {
  // The demo and the simulator play one sender.
  const files = readdirSync('src', { recursive: true, encoding: 'utf8' }).filter(
    (file) => /\.tsx?$/.test(file) && !/^(intake\/sources|cli\/(demo|simulator))\//.test(file),
  );
  const byName =
    /['"](rufbusle|bookbase)['"]|(rufbusle|bookbase)\/webhook\.ts|stripe|shopify|calendly|svix|github\b(?!\.com)/;
  expect(files.length).toBeGreaterThan(100);
  expect(files.filter((file) => byName.test(readFileSync(join('src', file), 'utf8')))).toEqual([]);
});
