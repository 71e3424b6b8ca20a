import { Command } from 'commander';
import { VERSION } from '../platform/package.ts';
import { addCommand } from './options.ts';

interface CommandEntry {
  /** Name and arguments, such as `send <source> [type]`. */
  usage: string;
  summary: string;
  hasSubcommands?: true;
  /** The command's file. Its `define` adds the options, the examples and the action. */
  load(): Promise<{ define(command: Command): void }>;
}

/** In the order of `weiche --help`. */
const COMMANDS: CommandEntry[] = [
  { usage: 'serve', summary: 'run the gateway', load: () => import('./commands/serve.ts') },
  { usage: 'check', summary: 'validate the configuration, offline', load: () => import('./commands/check.ts') },
  {
    usage: 'send <source> [type]',
    summary: 'sign a delivery as that sender would, and post it',
    load: () => import('./commands/send.ts'),
  },
  {
    usage: 'explain <source-or-booking> [type]',
    summary: 'say which operator and routes match and why, and show what each sink would get; send nothing',
    load: () => import('./commands/explain.ts'),
  },
  {
    usage: 'init',
    summary: 'write a first configuration and its .env; without options, on a terminal, it asks',
    load: () => import('./commands/init.ts'),
  },
  {
    usage: 'doctor',
    summary: 'try every outside connection, and say how to mend what fails; deliver nothing',
    load: () => import('./commands/doctor.ts'),
  },
  {
    usage: 'demo',
    summary: "play a district's day through the gateway; needs no account, and reads no configuration",
    load: () => import('./commands/demo.ts'),
  },
  {
    usage: 'simulate [source]',
    summary: "send a made-up district's bookings to the running gateway, and serve its API, stops and timetable",
    load: () => import('./commands/simulate.ts'),
  },
  {
    usage: 'status',
    summary: 'health at a glance; exits with 1 when something is wrong',
    load: () => import('./commands/status.ts'),
  },
  {
    usage: 'events [id]',
    summary: "search and follow events; the id is a booking's, an event's or a reference",
    load: () => import('./commands/events.ts'),
  },
  {
    usage: 'trace <id>',
    summary: 'all that happened to one booking or event, and why a sink did not get it',
    load: () => import('./commands/trace.ts'),
  },
  {
    usage: 'pause <sink>',
    summary: "hold a sink's deliveries; they wait, and nothing is lost",
    load: () => import('./commands/pause.ts'),
  },
  {
    usage: 'resume <sink>',
    summary: "let a sink's deliveries flow again, and try it at once",
    load: () => import('./commands/resume.ts'),
  },
  {
    usage: 'replay',
    summary: 'send again; never leaves a sink on an older state of a booking',
    load: () => import('./commands/replay.ts'),
  },
  {
    usage: 'assign <booking> [operator]',
    summary: 'give a booking to an operator by hand, or hand it back to the rules',
    load: () => import('./commands/assign.ts'),
  },
  {
    usage: 'reroute',
    summary: "bring the coming bookings in line with today's rules",
    load: () => import('./commands/reroute.ts'),
  },
  {
    usage: 'settle <booking>',
    summary: 'keep or cancel a booking that has left the API, or whose trip has left the timetable',
    load: () => import('./commands/settle.ts'),
  },
  {
    usage: 'confirm <booking> [operator]',
    summary: 'enter a confirmation that an operator has given by phone',
    load: () => import('./commands/confirm.ts'),
  },
  {
    usage: 'reconcile [source]',
    summary: "compare the bookings with RufBusle's API now, and pass on what was missed",
    load: () => import('./commands/reconcile.ts'),
  },
  {
    usage: 'rides [date]',
    summary: "list a day's rides: today (the default), tomorrow, YYYY-MM-DD or DD.MM.YYYY",
    load: () => import('./commands/rides.ts'),
  },
  {
    usage: 'report <month>',
    summary: "list a month's rides and how each ended, with totals; the month is YYYY-MM",
    load: () => import('./commands/report.ts'),
  },
  {
    usage: 'feed',
    summary: 'list, fetch, accept and roll back timetable feeds',
    hasSubcommands: true,
    load: () => import('./commands/feed.ts'),
  },
  {
    usage: 'erase [address-or-booking]',
    summary: "remove a person's data, and say which sinks had received it",
    load: () => import('./commands/erase.ts'),
  },
  {
    usage: 'backup <file>',
    summary: 'copy all state into a file, also while the gateway runs',
    load: () => import('./commands/backup.ts'),
  },
  {
    usage: 'restore <file>',
    summary: 'fill the store from a backup, while the gateway is stopped',
    load: () => import('./commands/restore.ts'),
  },
];

/** Loads only the file of the command that `args` name, so that `weiche --help` loads none and stays quick. */
export async function buildProgram(args: string[]): Promise<Command> {
  const program = new Command('weiche')
    .description('A webhook gateway for RufBusle, BookBase and other senders.')
    .version(VERSION)
    .exitOverride()
    .showHelpAfterError('(add --help for the usage)');

  const named = args.find((arg) => arg !== 'help' && !arg.startsWith('-'));
  for (const { usage, summary, hasSubcommands, load } of COMMANDS) {
    const command = hasSubcommands ? program.command(usage).description(summary) : addCommand(program, usage, summary);
    if (command.name() === named) (await load()).define(command);
  }
  return program;
}
