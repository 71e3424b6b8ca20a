import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { BIN, runCli } from '../support/weiche.ts';

function emptyFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'weiche-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test('the demo plays the whole day, ends by itself and leaves nothing', async () => {
  const [cwd, TMPDIR] = [emptyFolder(), emptyFolder()];
  writeFileSync(join(cwd, 'weiche.yaml'), 'not: [a configuration');
  const { code, stdout, stderr } = await runCli(['demo', '--fast'], { cwd, env: { TMPDIR, NO_COLOR: '1' } });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  for (const line of [
    /✓ Dispatch has bkg_\w+: R7 09:40 \S.* → /,
    /│ Subject: Wheelchair/,
    /✓ Weiche answered 200/,
    /✓ Skipped: a newer event/,
    /✓ It got all 5, each once: booking.created before booking.canceled/,
    /✓ It compared 10 bookings/,
    /✓ The taxi firm is told: No longer your ride/,
    /✓ bkg_\w+ is on the firm's own board, for its phone: http:\S+\/boards\/taxi-board\/\w{48}\n/,
    /✓ Booking: Confirmed by taxi \(via taxi-mail\)/,
    /Changed: trp_R7_0740/,
    /✓ Dispatch is told of the booked ride, no longer at 07:\d\d/,
    /✓ Dispatch and RufBusle agree on all 11 bus bookings, 2 of them canceled/,
  ]) {
    expect(stdout).toMatch(line);
  }
  expect([readdirSync(cwd), readdirSync(TMPDIR)]).toEqual([['weiche.yaml'], []]);
});

test.each(['SIGINT', 'SIGKILL'] as const)('its token opens the dashboard, and %s leaves nothing', async (signal) => {
  const TMPDIR = emptyFolder();
  const demo = spawn(process.execPath, [BIN, 'demo'], { env: { ...process.env, TMPDIR } });
  onTestFinished(() => void demo.kill());
  let output = '';
  demo.stdout.on('data', (chunk) => {
    output += chunk;
  });
  await expect.poll(() => output).toContain('Weiche starts');
  const [, url, token] = /Dashboard +(\S+)\s+Token +(\S+)/.exec(output) ?? [];
  expect((await fetch(`${url}/api/overview`, { headers: { authorization: `Bearer ${token}` } })).status).toBe(200);
  const redis = Number(readFileSync(join(TMPDIR, readdirSync(TMPDIR)[0], 'data/redis/redis.pid'), 'utf8'));
  expect(isRunning(redis)).toBe(true);

  demo.kill(signal);
  expect(await once(demo, 'exit')).toEqual(signal === 'SIGINT' ? [0, null] : [null, signal]);
  await expect.poll(() => [readdirSync(TMPDIR), isRunning(redis)]).toEqual([[], false]);
});
