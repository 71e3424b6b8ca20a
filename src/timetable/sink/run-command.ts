import { fork } from 'node:child_process';
import { addAbortListener, once } from 'node:events';
import type { Outcome } from '../../delivery/sinks/sink.ts';
import { coded } from '../../events/wording/reasons.ts';
import { packageFile } from '../../platform/package.ts';
import type { CodedReason } from '../../platform/reason.ts';
import { ifInTime } from '../../platform/timers.ts';
import type { CommandToRun, Ending } from './command-guard.ts';
import type { GtfsSettings } from './kind.ts';

const GUARD = packageFile('dist/timetable/sink/command-guard.js');
const INHERITED = /^(PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TMPDIR|JAVA_HOME|XDG_RUNTIME_DIR)$/;
const GRACE_MS = 5000;
const HEARTBEAT_MS = 1000;
const LAST_OUTPUT_MS = 200;
const OUTPUT_KEPT = 300;

function failureOf(ending: Ending | undefined, [program = '']: string[]): CodedReason | undefined {
  if (!ending) return coded('command_killed');
  if ('error' in ending) {
    return coded(program.includes(' ') ? 'command_needs_list' : 'command_unstarted', { code: String(ending.error) });
  }
  if (ending.code === 0) return undefined;
  return ending.signal
    ? coded('command_signal', { signal: ending.signal })
    : coded('command_status', { status: String(ending.code) });
}

/** Runs the sink's command once. What a command leaves running when it ends in time, such as a server, is left alone. */
export async function runCommand(
  { command = [], commandEnv, commandTimeout }: GtfsSettings,
  cwd: string,
  variables: Record<string, string>,
  signal?: AbortSignal,
): Promise<Outcome> {
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name)));
  const guard = fork(GUARD, { cwd, env: {}, execArgv: [], detached: true, stdio: ['ignore', 'pipe', 'pipe', 'ipc'] });
  await once(guard, 'spawn');
  const closed = new Promise((resolve) => guard.on('close', resolve));
  let ending: Ending | undefined;
  let output = '';
  guard.on('message', (message: Ending) => {
    ending = message;
  });
  for (const stream of [guard.stdout, guard.stderr]) {
    stream?.setEncoding('utf8').on('data', (text: string) => {
      output = (output + text).slice(-OUTPUT_KEPT);
    });
  }
  guard.send({ command, env: { ...inherited, ...commandEnv, ...variables } } satisfies CommandToRun, () => {});

  const signalGroup = (name: NodeJS.Signals) => {
    try {
      if (guard.pid) process.kill(-guard.pid, name);
    } catch {
      // Nothing of the group is left.
    }
  };
  let isLate = false;
  let timer = setTimeout(() => {
    isLate = true;
    signalGroup('SIGTERM');
    timer = setTimeout(signalGroup, GRACE_MS, 'SIGKILL');
  }, commandTimeout);
  const heartbeat = setInterval(() => guard.send('alive', () => {}), HEARTBEAT_MS);
  // No grace here: another worker may be about to start the same command.
  const killOnAbort = signal && addAbortListener(signal, () => signalGroup('SIGKILL'));
  await new Promise((resolve) => guard.on('disconnect', resolve));
  killOnAbort?.[Symbol.dispose]();
  clearInterval(heartbeat);
  clearTimeout(timer);
  if (isLate || !ending) signalGroup('SIGKILL');
  // A process left running keeps the pipes open.
  await ifInTime(LAST_OUTPUT_MS, closed);

  if (signal?.aborted && !ending) {
    return { status: 'retry', reason: coded('command_taken_over') };
  }
  const reason = isLate ? coded('command_late', { seconds: commandTimeout / 1000 }) : failureOf(ending, command);
  return reason ? { status: 'retry', reason, reply: output.trim() || undefined } : { status: 'delivered' };
}
