import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { parse, stringify } from 'yaml';
import { check } from '../src/cli/commands/check.ts';
import { writeConfig } from './gateway/config/load.ts';
import { createCertificates } from './support/certificates.ts';

const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...readdirSync('docs')
    .filter((file) => file.endsWith('.md'))
    .map((file) => `docs/${file}`),
];
const textOf = (page: string) => readFileSync(page, 'utf8');

const TOWN = { type: 'rufbusle', secret: 's', api: { url: 'https://rufbusle.example', key: 'k' } };
const MAIL = { type: 'email', smtp: 'smtp://mail.example:587', from: 'a@example.org', to: 'b@example.org' };

/** What an example may take for granted. */
const BASE = {
  sources: {
    musterstadt: TOWN,
    altdorf: TOWN,
    neustadt: TOWN,
    praxis: { type: 'bookbase', secret: 's' },
  },
  sinks: {
    dispatch: { type: 'sqs', queueUrl: 'https://sqs.eu-central-1.amazonaws.com/123456789012/dispatch.fifo' },
    'duty-mail': MAIL,
    'taxi-mail': MAIL,
    'taxi-board': { type: 'board', token: hash('sha1', 'board') },
    'bus-mail': MAIL,
    'bus-queue': { type: 'sqs', queueUrl: 'https://sqs.eu-central-1.amazonaws.com/123456789012/bus.fifo' },
    'duty-push': { type: 'http', url: 'https://ntfy.example/duty', format: 'ntfy' },
    crm: { type: 'http', url: 'https://crm.example' },
    archive: { type: 'file', path: 'events.jsonl' },
    timetable: { type: 'gtfs', url: 'https://feeds.example/gtfs.zip' },
  },
};

const certificates = createCertificates();
afterAll(certificates.remove);

const examples = PAGES.flatMap((page) =>
  [...textOf(page).matchAll(/^```yaml\n(.*?)^```/gms)].map(([, yaml], index) => [page, index + 1, yaml] as const),
);

test.each(examples)('%s: example %i passes `weiche check`', async (_page, _number, yaml) => {
  const example = parse(yaml.replaceAll('${file:/', '${file:./'), { merge: true });
  const merged = {
    ...example,
    sources: { ...BASE.sources, ...example.sources },
    sinks: { ...BASE.sinks, ...example.sinks },
  };
  const valueFor = (name: string) =>
    /URL/.test(name) ? 'https://service.example/path' : `whsec_${Buffer.from(name.padEnd(32)).toString('base64')}`;
  const variables = [...yaml.matchAll(/(?<!\$)\$\{(\w+)\}/g)].map(
    ([, name]) => `${name}=${/TOKEN/.test(name) ? hash('sha1', name) : valueFor(name)}\n`,
  );
  const config = writeConfig(stringify(merged), { '.env': variables.join('') });
  for (const [path] of yaml.matchAll(/(?<=\$\{file:)[^}]+|\.\/[\w./-]+\.(pem|key|crt)/g)) {
    const file = join(dirname(config), path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(
      file,
      /key/.test(path) ? certificates.key : /\.(pem|crt)$/.test(path) ? certificates.cert : valueFor(path),
    );
  }
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  await check({ config, json: true });
  expect(JSON.parse(log.mock.lastCall?.[0]).valid).toBe(true);
});

test('every link leads somewhere, and the README lists every page', () => {
  const anchorsOf = (page: string) =>
    [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\p{L}\d _-]/gu, '')
        .replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
  expect(PAGES.slice(1).filter((page) => !textOf('README.md').includes(`(${page})`))).toEqual([]);
});
