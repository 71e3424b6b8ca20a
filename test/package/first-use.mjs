import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { run } from './run.mjs';

const binIn = (folder) => join(folder, 'node_modules/.bin/weiche');
const textOf = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : '');

async function until(what, look) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(25)) {
    const found = look();
    if (found) return found;
  }
  assert.fail(`waited in vain for ${what}`);
}

async function initialised(folder, node) {
  const cwd = mkdtempSync(join(folder, 'use-'));
  await run(cwd, node, binIn(folder), 'init', '--listen', '127.0.0.1:0', '--admin-listen', '127.0.0.1:0');
  return cwd;
}

/** The page, and every script, style sheet and image that it names. */
async function checkPage(url, headers) {
  const page = await (await fetch(url, { headers })).text();
  const assets = [...page.matchAll(/<(?:script|link|img)\b[^>]*\b(?:src|href)="([^"]+)"/g)].map(([, path]) => path);
  assert(assets.some((path) => path.includes('.js')) && assets.some((path) => path.includes('.css')), page);
  for (const path of assets) {
    const answer = await fetch(new URL(path, url), { headers });
    assert(answer.ok && (await answer.text()), `${path} answered ${answer.status}`);
  }
  return page;
}

export async function checkFirstEvent(folder, node) {
  const cwd = await initialised(folder, node);
  const gateway = spawn(node, [binIn(folder), 'serve'], { cwd, stdio: ['ignore', 'pipe', 'inherit'] });
  const ended = once(gateway, 'exit');
  let log = '';
  gateway.stdout.on('data', (chunk) => {
    log += chunk;
  });
  try {
    const { url, dashboard } = JSON.parse(await until('the start', () => /^.*Weiche is ready.*\n/m.exec(log)?.[0]));
    const { event } = JSON.parse(await run(cwd, node, binIn(folder), 'send', 'rufbusle', '--url', url, '--json'));
    await until('the delivery', () => textOf(join(cwd, 'data/events.jsonl')).includes(event.id));
    const authorization = `Bearer ${textOf(join(cwd, 'data/admin-token')).trim()}`;
    assert.notEqual(await checkPage(dashboard, {}), await checkPage(dashboard, { authorization }));
  } finally {
    gateway.kill();
    await ended;
  }
  assert.equal(gateway.exitCode, 0);
}

export async function checkMissingRedis(folder, node) {
  const cwd = await initialised(folder, node);
  // A system that has Debian's package manager and nothing else.
  writeFileSync(join(cwd, 'apt-get'), '');
  const { status, stderr } = spawnSync(node, [binIn(folder), 'serve'], { cwd, env: { PATH: cwd }, timeout: 60_000 });
  assert.match(`${stderr}`, /apt-get install -y redis-server\n$/);
  assert.equal(status, 1);
}

/** It takes the mail templates, the feed's worker thread and most Lua scripts along. */
export async function checkDemo(folder, node) {
  assert.match(await run(folder, node, binIn(folder), 'demo', '--fast'), /agree on all \d+ bus bookings/);
}
