import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { init } from '../../src/cli/commands/init.ts';
import { dotenvText } from '../../src/cli/init/variables.ts';
import { readDotenv } from '../../src/gateway/config/environment.ts';
import { loadConfig } from '../../src/gateway/config/load-config.ts';
import { freePort } from '../support/redis-server.ts';
import { BIN, runCli } from '../support/weiche.ts';

let dir: string;
let config: string;
let printed: string;
const read = (name: string) => readFileSync(join(dir, name), 'utf8');

beforeEach(() => {
  dir = mkdtempSync(join(tmpdir(), 'weiche-init-'));
  config = join(dir, 'weiche.yaml');
  printed = '';
  vi.spyOn(console, 'log').mockImplementation((text) => {
    printed += text;
  });
});

afterEach(() => {
  vi.restoreAllMocks();
  rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
});

test('init, serve and send deliver an event in an empty folder', async () => {
  const ports = ['--listen', `${await freePort()}`, '--admin-listen', `${await freePort()}`];
  const { code, stdout } = await runCli(['init', ...ports], { cwd: dir });
  expect(code).toBe(0);
  expect(stdout).toMatch(/weiche send rufbusle.*Schnittstellen.*\/hooks\/rufbusle.*RUFBUSLE_SECRET, in place of/s);
  expect(statSync(join(dir, '.env')).mode & 0o777).toBe(0o600);
  expect(existsSync(new URL(read('weiche.yaml').match(/\$schema=(.*)/)[1]))).toBe(true);

  const gateway = spawn(process.execPath, [BIN, 'serve'], { cwd: dir });
  let log = '';
  gateway.stdout.on('data', (chunk) => {
    log += chunk;
  });
  try {
    await expect.poll(() => log).toContain('Weiche is ready');
    expect((await runCli(['send', 'rufbusle'], { cwd: dir })).stdout).toContain('202 stored');
    await expect.poll(() => read('data/events.jsonl')).toContain('"type":"booking.created"');
  } finally {
    if (gateway.kill()) await once(gateway, 'exit');
  }
});

const MAIL = { smtp: 'mail.example:587', mailFrom: 'weiche@example.org', mailTo: 'a@example.org, b@example.org' };
const API = { apiUrl: 'https://rufbusle.example', apiKey: 'key-1234' };
const SQS = 'https://sqs.eu-central-1.amazonaws.com/123456789012/dispatch.fifo';

test.each([
  {},
  { sender: 'bookbase', ...MAIL, http: 'https://crm.example/in' },
  ...['standard-webhooks', 'stripe', 'github', 'shopify', 'calendly'].map((sender) => ({ sender })),
  { sender: 'webhook', ...MAIL, sqs: SQS, http: 'https://crm.example/in', mqtt: 'mqtts://broker.example' },
  { sender: 'stripe', ...MAIL, mailBookings: 'none' },
  { ...MAIL, mailBookings: 'wheelchair' },
  { ...MAIL, mailBookings: 'none', ...API },
  { ...MAIL, operator: ['taxi dispo@taxi.example mode=TAXI', `bus ${SQS}`] },
  { ...MAIL, ...API, feed: true, sqs: SQS, redis: 'redis://127.0.0.1:6379', publicUrl: 'https://weiche.example/' },
] as const)('%j loads without a warning, and mails the alarms where it can', async (answers) => {
  await init({ config, yes: true, ...answers });
  const { warnings, routes } = await loadConfig(config);
  expect(warnings).toEqual([]);
  const alarmed = routes.filter((route) =>
    route.takes({ source: 'gateway', type: 'gateway.sink_down', origin: 'gateway' }),
  );
  expect(alarmed.flatMap(({ to }) => to)).toEqual('smtp' in answers ? ['archive', 'mail'] : ['archive']);
});

test('answers come back as they were given, and secrets stand only in .env', async () => {
  const secrets = { secret: `whsec_a#b 'c" $HOME \${X}`, apiKey: '#k\\n', smtpPassword: "pä'ss\\" };
  const http = 'https://user:hidden-word@crm.example/in#x';
  const texts = { name: '007', smtpUser: '*a: ${b} #c', mailFrom: '"Leit: [stelle]" <w@example.org>' };
  await init({ config, ...MAIL, ...API, ...secrets, ...texts, http });
  const { sources, sinks } = await loadConfig(config);
  expect(sources['007']).toMatchObject({ secret: [secrets.secret], api: { key: secrets.apiKey } });
  expect(sinks.mail).toMatchObject({
    smtp: { user: texts.smtpUser, password: secrets.smtpPassword, tls: 'required' },
    from: { name: 'Leit: [stelle]' },
  });
  expect(sinks.endpoint).toMatchObject({ url: http });
  for (const secret of [...Object.values(secrets), 'hidden-word'])
    expect(read('weiche.yaml') + printed).not.toContain(secret);
});

test('a database and brokers become sinks for the bookings, and their URLs stand only in .env', async () => {
  const urls = {
    postgres: 'postgres://weiche:hidden-word@db.example/rides?sslmode=require&application_name=a',
    amqp: 'amqps://weiche:hidden-word@broker.example/%2f',
    mqtt: 'mqtts://weiche:hidden-word@broker.example',
  };
  await init({ config, ...urls, amqpExchange: '#rides' });
  const { sinks, routes, warnings } = await loadConfig(config);
  expect(warnings).toEqual([]);
  for (const [type, url] of Object.entries(urls)) expect(sinks[type]).toMatchObject({ type, url });
  expect(sinks.amqp).toMatchObject({ exchange: '#rides' });
  expect(routes.find(({ name }) => name === 'bookings').to).toEqual(Object.keys(urls));
  expect(read('weiche.yaml') + printed).not.toContain('hidden-word');
});

test('a value is either read back from .env unchanged, or refused', async () => {
  const value = fc.string({ unit: fc.constantFrom(...'\'"`\\#n $=a'), minLength: 1, maxLength: 5 });
  const roundTrip = fc.asyncProperty(fc.record({ A: value, B: value }), async (variables) => {
    try {
      writeFileSync(join(dir, '.env'), dotenvText(variables));
    } catch (error) {
      expect(error.message).toContain('cannot be quoted');
      expect(variables.A + variables.B).toMatch(/['\\]/);
      return;
    }
    expect(await readDotenv(join(dir, '.env'))).toEqual({ ...variables });
  });
  await fc.assert(roundTrip, { seed: 5, numRuns: 500 });
});

test('nothing is overwritten without --force, and even then the secret stays', async () => {
  writeFileSync(join(dir, '.env'), 'RUFBUSLE_SECRET=whsec_shown-once\nOTHER="two words"\n');
  await expect(init({ config, yes: true })).rejects.toThrow('--force');
  expect(readdirSync(dir)).toEqual(['.env']);
  await init({ config, force: true, ...API });
  expect(await readDotenv(join(dir, '.env'))).toEqual({
    RUFBUSLE_SECRET: 'whsec_shown-once',
    OTHER: 'two words',
    RUFBUSLE_API_KEY: API.apiKey,
  });
  expect(statSync(join(dir, '.env')).mode & 0o777).toBe(0o600);
});

test.each([
  [{ name: 'Müllheim' }, '--name: a name is up to 64'],
  [{ publicUrl: 'http://weiche.example' }, '--public-url: expected https://'],
  [{ secret: 'a\nB=b' }, '--secret: must be one line'],
  [{ amqp: 'amqp://127.0.0.1' }, '--amqp needs --amqp-exchange'],
  [{ postgres: 'mysql://127.0.0.1' }, '--postgres: expected postgres://'],
  [{ feed: true }, '--feed needs --api-url'],
  [{ apiUrl: API.apiUrl }, '--api-url needs --api-key'],
  [{ smtp: 'mail.example' }, '--smtp needs --mail-from and --mail-to'],
  [{ ...MAIL, mailTo: 'leitstelle' }, '--mail-to: expected a mail address'],
  [{ ...MAIL, smtp: 'https://mail.example' }, '--smtp: expected smtp://'],
  [{ listen: '8081' }, 'both use port 8081'],
])('%j is refused, and nothing is written', async (answers, message) => {
  await expect(init({ config, ...answers })).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringContaining(message),
  });
  expect(readdirSync(dir)).toEqual([]);
});

test('operators get a sink each, and the one that drives the rest comes last', async () => {
  const operator = [
    'kreisbus https://bus.example/in/Geheim',
    'taxi-mueller a@taxi.example, b@taxi.example mode=taxi line=R 7, R8',
  ];
  await init({ config, yes: true, ...MAIL, ...API, feed: true, operator });
  const { operators, sinks, warnings } = await loadConfig(config);
  expect(warnings).toEqual([]);
  expect(operators.map(({ name, condition, to }) => [name, condition?.text, to])).toEqual([
    ['taxi-mueller', 'data.transportMode in ["TAXI"] || ride.line in ["R 7", "R8"]', ['taxi-mueller']],
    ['kreisbus', undefined, ['kreisbus']],
  ]);
  expect(sinks).toMatchObject({
    kreisbus: { url: 'https://bus.example/in/Geheim' },
    'taxi-mueller': { type: 'email' },
  });
  expect(read('weiche.yaml')).not.toContain('Geheim');
});

test.each([
  [['taxi'], /expected a name, a mail address or URL/],
  [['taxi dispo@taxi.example'], /mail to "taxi" needs a mail server/],
  [[`taxi ${SQS} line=R7`], /need the timetable/],
  [[`taxi ${SQS}`, `bus ${SQS}`], /only one can drive the rest/],
  [[`archive ${SQS}`], /"archive" is taken/],
])('--operator %j is refused', async (operator, message) => {
  await expect(init({ config, yes: true, operator })).rejects.toThrow(message);
});
