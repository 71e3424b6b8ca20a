import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { bookbaseBody, CUSTOMER, rufbusleBody } from '../support/bodies.ts';
import { ARCHIVE, BIN, startWeiche, type Weiche } from '../support/weiche.ts';

let weiche: Weiche;

beforeAll(async () => {
  weiche = await startWeiche({ sinks: { archive: { ...ARCHIVE, personalData: 'include' } } });
  await weiche.post('praxis', bookbaseBody('booking.created', { reference: 'BB-7K3D9Q\u001b[2J\nforged' }));
  await vi.waitUntil(() => weiche.lines().length === 1, 20_000);
});

afterAll(() => weiche.dispose());

test('status is 0 while all is well', async () => {
  const { code, stdout } = await weiche.cli('status');
  expect(stdout).toMatch(/^All is well\./);
  expect(stdout).toMatch(/^archive +file +ok +0 +0 +1 +\d+ s ago$/m);
  expect(code).toBe(0);
});

test("pause holds deliveries until resume, and both reach the gateway's log", async () => {
  expect((await weiche.cli('pause', 'archive')).stdout).toContain('archive is paused');
  await weiche.post('musterstadt', rufbusleBody());
  const status = await weiche.cli('status', '--json');
  expect([status.code, JSON.parse(status.stdout).sinks[0]]).toMatchObject([1, { status: 'paused', waiting: 1 }]);
  expect(weiche.lines()).toHaveLength(1);
  expect((await weiche.cli('resume', 'archive')).stdout).toBe('archive is resumed, 1 waiting.\n');
  await expect.poll(() => weiche.lines()).toHaveLength(2);
  await expect
    .poll(() => weiche.logged('admin action'))
    .toMatchObject([
      { action: '/sinks/:sink/pause', input: { sink: 'archive' }, via: 'command line' },
      { action: '/sinks/:sink/resume' },
    ]);
});

test('events lists in Berlin time, and outside text stays text', async () => {
  const rows = (await weiche.cli('events', '--source', 'praxis', '--since', '1h')).stdout.trimEnd().split('\n');
  const time = new Date(weiche.lines()[0].receivedAt).toLocaleString('sv', { timeZone: 'Europe/Berlin' });
  expect(rows).toHaveLength(2);
  expect(rows[1]).toContain(
    `${time}  ${weiche.lines()[0].id}  praxis  booking.created  b-4711 (BB-7K3D9Q\\u001b[2J forged)`,
  );
  expect(rows[1].indexOf('archive delivered')).toBe(rows[0].indexOf('DELIVERIES'));
});

test('events --follow prints what arrives', async () => {
  const child = spawn(process.execPath, [BIN, 'events', '--follow', '--json', '-n', '1'], { cwd: weiche.dir });
  onTestFinished(() => void child.kill());
  const subjects: string[] = [];
  createInterface(child.stdout).on('line', (line) => subjects.push(JSON.parse(line).subject));
  await expect.poll(() => subjects).toEqual(['bkg_5Rt8wY']);
  await weiche.postAll(
    'musterstadt',
    ['one', 'two'].map((id) => rufbusleBody('booking.created', { id })),
  );
  await expect.poll(() => subjects).toEqual(['bkg_5Rt8wY', 'one', 'two']);
});

test('trace shows personal data only when asked', async () => {
  const [plain, revealed] = await Promise.all([
    weiche.cli('trace', 'b-4711', '--payload'),
    weiche.cli('trace', 'b-4711', '--personal-data'),
  ]);
  expect(plain.stdout).toMatch(
    /^Booking b-4711 from praxis: open\n.*Routes: all matched.*delivered +archive.*Erstberatung/s,
  );
  expect(plain.stdout).not.toContain(CUSTOMER.name);
  expect(plain.stdout).not.toMatch(/\p{Cc}\[2J|^forged/mu);
  expect(revealed.stdout).toContain(CUSTOMER.name);
});

test('status says so when Weiche is not running', async () => {
  await weiche.stop();
  expect(await weiche.cli('status')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Weiche is not running'),
  });
});
