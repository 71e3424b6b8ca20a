import type { Command } from 'commander';
import { declare } from '../declare.ts';

export function declareData(program: Command): void {
  declare(program, {
    usage: 'erase [address-or-booking]',
    summary: "remove a person's data, and say which sinks had received it",
    examples: ['erase --email anna@example.org --dry-run', 'erase --booking bkg_5Rt8wY --source musterstadt'],
    printsData: true,
  })
    .option('--email <address>', 'all events that name this address, and the other events of their bookings')
    .option('--booking <id>', 'all events of this booking')
    .option('--source <name>', 'look only at this source')
    .option('--dry-run', 'report, and change nothing')
    .action(async (who, options) => (await import('../commands/erase.ts')).erase(who, options));

  declare(program, {
    usage: 'backup <file>',
    summary: 'copy all state into a file, also while the gateway runs',
    examples: ['backup /var/backups/weiche.backup'],
    printsData: true,
  }).action(async (file, options) => (await import('../commands/backup.ts')).backup(file, options));

  declare(program, {
    usage: 'restore <file>',
    summary: 'fill the store from a backup, while the gateway is stopped',
    examples: ['restore /var/backups/weiche.backup', 'restore weiche.backup --replace'],
    printsData: true,
  })
    .option('--replace', 'discard what the store holds now')
    .action(async (file, options) => (await import('../commands/restore.ts')).restore(file, options));
}
