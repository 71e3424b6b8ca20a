import { once } from 'node:events';
import type { Command } from 'commander';
import { pino } from 'pino';
import { type DemoEnvironment, withEnvironment } from '../demo/environment.ts';
import { Reporter } from '../demo/reporter.ts';
import { STEPS } from '../demo/steps.ts';
import { type ConfigOption, examples } from '../options.ts';
import { print } from '../terminal.ts';

export function define(command: Command): void {
  command.option('--fast', 'make no pauses').addHelpText('after', examples('demo', 'demo --fast')).action(runDemo);
}

const BY_REQUEST = 'by request';
const LOG_LINES_KEPT = 20;

function printAccess({ weiche, boardUrl }: DemoEnvironment): void {
  print(`\n  Dashboard  ${weiche.dashboardUrl}\n  Token      ${weiche.token}\n  Taxi board ${boardUrl}`);
}

async function stayUp(demo: DemoEnvironment, signal: AbortSignal): Promise<void> {
  printAccess(demo);
  print(`\nThe commands work too, in a second terminal:\n\n  weiche events --config ${demo.configFile}`);
  print('\nPress Enter to end the demo.');
  await Promise.race(['data', 'end'].map((event) => once(process.stdin, event, { signal })));
}

async function runDemo({ fast, config }: ConfigOption & { fast?: boolean }): Promise<void> {
  const ending = new AbortController();
  const { signal } = ending;
  const end = () => ending.abort(BY_REQUEST);
  process.on('SIGINT', end).on('SIGTERM', end).on('SIGHUP', end);
  // Writing fails once the reader of a pipe has exited, or the terminal is closed.
  process.stdout.on('error', end);
  const isOnTerminal = process.stdin.isTTY && process.stdout.isTTY;
  // Discard what is typed while the steps run. An early Enter would otherwise end the demo right after the last one.
  if (isOnTerminal) process.stdin.on('error', end).resume();
  let logged: string[] = [];
  const write = (line: string) => {
    logged = [...logged, line].slice(-LOG_LINES_KEPT);
  };

  print('A day in Musterstadt. RufBusle, the dispatch system and the mail server are');
  print('simulated on this machine; the gateway is real. ✓ marks what was observed.');
  if (config) print(`The demo brings its own configuration, so ${config} is not read.`);
  try {
    await withEnvironment(ending, pino({ level: 'warn' }, { write }), async (demo) => {
      const report = new Reporter(!fast, signal);
      printAccess(demo);
      for (const [title, step] of Object.entries(STEPS)) {
        await report.heading(title);
        await step(demo, report);
      }
      if (isOnTerminal) await stayUp(demo, signal);
    });
  } catch (error) {
    if (signal.reason !== BY_REQUEST) {
      if (logged.length > 0) console.error(`\nThe gateway's last warnings:\n${logged.join('')}`);
      throw signal.reason ?? error;
    }
  }
  print('\nThe demo has ended and left nothing behind. Set up your own with `weiche init`.');
}
