// Installs Weiche from a tarball and from a git URL, side by side and outside the checkout, and uses both.
// After `npm run build`: node test/package/check.mjs [--tarball-only] [Node binaries to use it on, or else this one]
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { root } from '../../scripts/steps.js';
import { checkContents, checkImports, checkTree, checkTypes } from './contents.mjs';
import { checkDemo, checkFirstEvent, checkMissingRedis } from './first-use.mjs';
import { run } from './run.mjs';

const PRIVATE_FILES = ['.env', 'config/.env', 'config/data/admin-token', 'data/events.jsonl', 'examples/bookings.json'];

const scratch = mkdtempSync(join(tmpdir(), 'weiche-package-'));
const clone = join(scratch, 'clone');

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** A repository of the working tree as it is, committed or not. */
async function makeClone() {
  const files = (await run(root, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')).split('\0');
  write(join(scratch, 'files'), files.filter((file) => file && existsSync(join(root, file))).join('\0'));
  await run(scratch, 'git', 'init', clone);
  const tree = ['--git-dir', join(clone, '.git'), '--work-tree', root];
  await run(root, 'git', ...tree, 'add', '--pathspec-file-nul', `--pathspec-from-file=${join(scratch, 'files')}`);
  const author = ['-c', 'user.name=check', '-c', 'user.email=check@weiche.invalid', '-c', 'commit.gpgsign=false'];
  await run(clone, 'git', ...author, 'commit', '--no-verify', '--message', 'The working tree');
  await run(clone, 'git', 'checkout', '.');
}

async function packUsedClone() {
  for (const file of PRIVATE_FILES) write(join(clone, file), 'private');
  mkdirSync(join(clone, 'node_modules'));
  // The programs that the tests have installed are large, and no package.
  const installed = readdirSync(join(root, 'node_modules')).filter((name) => name !== '.cache');
  await run(join(root, 'node_modules'), 'cp', '-R', ...installed, join(clone, 'node_modules'));
  const output = await run(clone, 'npm', 'pack', '--silent', '--pack-destination', scratch);
  return join(scratch, output.trim().split('\n').at(-1));
}

async function installAndUse(way, spec, nodes) {
  const folder = join(scratch, way);
  write(join(folder, 'package.json'), '{ "type": "module" }');
  await run(folder, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', await spec);
  checkContents(folder);
  checkTree(folder);
  await checkTypes(folder);
  for (const node of nodes) {
    const checks = [
      checkImports,
      checkFirstEvent,
      checkMissingRedis,
      ...(way === 'tarball' && node === nodes.at(-1) ? [checkDemo] : []),
    ];
    await allOf(checks.map((check) => check(folder, node)));
    console.log(`The package works from a ${way}, on Node ${(await run(folder, node, '--version')).trim()}.`);
  }
}

/** Waits for all even if one fails, so that no process outlives the folder. */
async function allOf(promises) {
  const failures = (await Promise.allSettled(promises)).flatMap(({ reason }) => reason ?? []);
  if (failures.length > 0) throw new AggregateError(failures, 'The package check failed');
}

try {
  const { values, positionals } = parseArgs({
    options: { 'tarball-only': { type: 'boolean' } },
    allowPositionals: true,
  });
  const nodes = positionals.length > 0 ? positionals : [process.execPath];
  await makeClone();
  await allOf([
    installAndUse('tarball', packUsedClone(), nodes),
    !values['tarball-only'] && installAndUse('repository', `git+${pathToFileURL(clone)}`, nodes),
  ]);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
