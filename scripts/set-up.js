import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { fail, root, run } from './steps.js';

/** Brings node_modules and dist/ up to date. */
export async function setUpProject() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  const isSupported = major > 22 || (major === 22 && minor >= 2) || (major === 20 && minor >= 19);
  if (!isSupported) fail(`Weiche needs Node 20.19, or 22.2 and later; this is ${process.version}.`);
  if (process.platform === 'win32') fail('Redis does not run on Windows. Use WSL, or the container image.');
  if (!dependenciesMatch()) {
    console.log('Installing dependencies …');
    // On Node 20, npm would warn of an "unsupported engine" for development tools that the gateway never loads.
    run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']);
  }
  await import('./build.js');
}

/** npm writes its record of node_modules last, so an interrupted install does not match either. */
function dependenciesMatch() {
  const packagesIn = (file) => JSON.parse(readFileSync(join(root, file), 'utf8')).packages;
  if (!existsSync(join(root, 'node_modules/.package-lock.json'))) return false;
  const installed = packagesIn('node_modules/.package-lock.json');
  return Object.entries(packagesIn('npm-shrinkwrap.json')).every(([path, { version, optional }]) =>
    installed[path] ? installed[path].version === version : path === '' || optional,
  );
}

export async function setUpRedis() {
  const { findServer, SERVER_COMMANDS, SERVER_PACKAGES } = await import('../dist/store/redis/managed/find-server.js');
  const command = await setUpProgram('Redis', SERVER_COMMANDS, SERVER_PACKAGES);
  if (command?.includes('apt-get') && existsSync('/run/systemd/system')) {
    console.log(
      '\nThe package has also enabled a system service on port 6379. Weiche runs its own Redis and does not need it:\n' +
        '  sudo systemctl disable --now redis-server\n',
    );
  }
  try {
    findServer();
  } catch (error) {
    fail(error.message);
  }
}

/** Installs a program unless one of its commands is on PATH. Returns the command line that it ran. */
export async function setUpProgram(name, commands, packages) {
  const { installCommand, isOnPath } = await import('../dist/store/redis/managed/find-server.js');
  if (commands.some(isOnPath)) return undefined;
  const command = installCommand(packages);
  if (!command) fail(`${name} is missing. Install it so that ${commands.join(' or ')} is on PATH, then try again.`);
  await install(name, command);
  return command;
}

/** Runs the shell line that installs something. It asks first if that takes `sudo`. */
export async function install(name, command) {
  const byHand = `The following is missing: ${name}. Install it, then try again:\n\n  ${command}\n`;
  if (command.startsWith('sudo') && !(await agrees(`Install ${name} with \`${command}\`?`))) fail(byHand);
  console.log(`Installing ${name}: ${command}`);
  run('sh', ['-c', command]);
}

async function agrees(question) {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface(process.stdin, process.stdout);
  const answer = await terminal.question(`${question} [Y/n] `).catch(() => 'no');
  terminal.close();
  return /^(y|yes|j|ja)?$/i.test(answer.trim());
}

/** Runs a Node program in the foreground: it gets our signals, and we end with its status. */
export function runInForeground(args, node = process.execPath) {
  const child = spawn(node, args, { cwd: root, stdio: 'inherit' });
  for (const signal of ['SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal));
  // On a terminal, Ctrl-C has reached the child already, and a second would cut its graceful stop short.
  process.on('SIGINT', () => process.stdin.isTTY || child.kill('SIGINT'));
  child.on('exit', (status, signal) => process.exit(status ?? 128 + constants.signals[signal]));
}
