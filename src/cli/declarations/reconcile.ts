import type { Command } from 'commander';
import { declare } from '../declare.ts';

export function declareReconcile(program: Command): void {
  declare(program, {
    usage: 'reconcile [source]',
    summary: "compare the bookings with RufBusle's API now, and pass on what was missed",
    examples: ['reconcile', 'reconcile musterstadt --dry-run'],
    printsData: true,
  })
    .option('--dry-run', 'only list the differences')
    .action(async (source, options) => (await import('../commands/reconcile.ts')).reconcile(source, options));
}
