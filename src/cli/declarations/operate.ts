import type { Command } from 'commander';
import { declare } from '../declare.ts';

export function declareOperate(program: Command): void {
  declare(program, {
    usage: 'status',
    summary: 'health at a glance; exits with 1 when something is wrong',
    examples: ['status', 'status --json'],
    printsData: true,
  }).action(async (options) => (await import('../commands/status.ts')).status(options));

  declare(program, {
    usage: 'events [id]',
    summary: "search and follow events; the id is a booking's, an event's or a reference",
    examples: [
      'events --follow',
      'events bkg_5Rt8wY',
      'events --state dead --sink dispatch',
      'events --type "booking.*" --source musterstadt --since 2h',
      'events --since 2026-08-12 --until "2026-08-12 09:00" --limit 1000',
      'events --refused',
    ],
    printsData: true,
  })
    .option('--booking <id>', "a booking's id, or BookBase's reference")
    .option('--event <id>', "an event's id")
    .option('--type <type>', 'an event type; * stands for any text')
    .option('--source <name>', 'only from this source')
    .option('--sink <name>', 'only for this sink')
    .option(
      '--state <states>',
      'with commas, all must hold: open, canceled, completed, noshow; waiting, delivered, dead, skipped; ' +
        'unrouted, quarantined, condition-failed',
    )
    .option('--since <time>', 'what arrived since then, such as 2h, 2026-08-12 or "2026-08-12 07:30"')
    .option('--until <time>', 'what arrived before then; a day alone is included')
    .option('-n, --limit <count>', 'the most events shown', '50')
    .option('-f, --follow', 'go on with those that arrive; with --json, one event a line')
    .option('--refused', 'show the requests that were turned away instead')
    .action(async (id, options) => (await import('../commands/events.ts')).events(id, options));

  declare(program, {
    usage: 'trace <id>',
    summary: 'all that happened to one booking or event, and why a sink did not get it',
    examples: ['trace bkg_5Rt8wY', 'trace BB-7K3D9Q', 'trace evt_0123456789abcdef01234567 --payload'],
    printsData: true,
  })
    .option('--source <name>', 'where several sources have a booking of this id')
    .option('--payload', 'show the events in full, without personal data')
    .option('--personal-data', 'show the events in full, with personal data; asking is recorded')
    .action(async (id, options) => (await import('../commands/trace.ts')).traceCommand(id, options));

  declare(program, {
    usage: 'pause <sink>',
    summary: "hold a sink's deliveries; they wait, and nothing is lost",
    examples: ['pause dispatch'],
    printsData: true,
  }).action(async (sink, options) => (await import('../commands/pause.ts')).pause(sink, options));

  declare(program, {
    usage: 'resume <sink>',
    summary: "let a sink's deliveries flow again, and try it at once",
    examples: ['resume dispatch'],
    printsData: true,
  }).action(async (sink, options) => (await import('../commands/pause.ts')).resume(sink, options));
}
