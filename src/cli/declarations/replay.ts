import type { Command } from 'commander';
import { declare } from '../declare.ts';

export function declareReplay(program: Command): void {
  declare(program, {
    usage: 'replay',
    summary: 'send again; never leaves a sink on an older state of a booking',
    examples: [
      'replay --dead --sink dispatch',
      'replay --dead --event evt_0123456789abcdef01234567 --dismiss',
      'replay --since 2h --sink crm --dry-run',
      'replay --current --sink new-dispatch',
      'replay --from-sink old-name --sink new-name',
    ],
    printsData: true,
  })
    .option('--dead', 'dead letters, each to its own sink')
    .option('--event <id...>', 'these events')
    .option('--booking <id>', "this booking's events")
    .option('--since <time>', 'what arrived since then, such as 2h, 2026-08-12 or "2026-08-12 07:30"')
    .option('--until <time>', 'what arrived until then')
    .option('--current', "every upcoming booking's present state")
    .option('--from-sink <name>', 'what waits for a sink that was removed or renamed')
    .option('--sink <name>', 'only to this sink')
    .option('--source <name>', 'only from this source')
    .option('--type <type>', 'only this event type')
    .option('--dismiss', 'with --dead or --from-sink: give them up instead')
    .option('--dry-run', 'count, and change nothing')
    .action(async (options) => (await import('../commands/replay.ts')).replayCommand(options));
}
