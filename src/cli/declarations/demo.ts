import type { Command } from 'commander';
import { declare } from '../declare.ts';

export function declareDemo(program: Command): void {
  declare(program, {
    usage: 'demo',
    summary: "play a district's day through the gateway; needs no account, and reads no configuration",
    examples: ['demo', 'demo --fast'],
  })
    .option('--fast', 'make no pauses')
    .action(async (options) => (await import('../commands/demo.ts')).demo(options));
}
