import { resolve } from 'node:path';
import type { Command } from 'commander';
import { backUp, protectBackupOfLostStore } from '../../admin/backup/back-up.ts';
import { UserError } from '../../platform/errors.ts';
import { type ConfigOption, examples, type JsonOption, jsonOption } from '../options.ts';
import { withServices } from '../run-operation.ts';
import { print, printJson } from '../terminal.ts';

export function define(command: Command): void {
  command.addOption(jsonOption()).addHelpText('after', examples('backup /var/backups/weiche.backup')).action(backup);
}

async function backup(file: string, options: ConfigOption & JsonOption): Promise<void> {
  const report = await withServices(
    options,
    async ({ store, identity, settings }) => {
      await protectBackupOfLostStore(identity, resolve(file));
      // On a signal, abort the backup instead of exiting, so that it removes its partial file.
      const stopping = new AbortController();
      for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stopping.abort());
      return backUp(store, settings.dataDir, resolve(file), stopping.signal).catch((error: Error) => {
        throw error instanceof UserError ? error : new UserError(`No backup was written to ${file}: ${error.message}`);
      });
    },
    'attach-or-start',
  );
  if (options.json) return printJson(report);
  print(`Backed up to ${report.file} (${Math.ceil(report.bytes / 1024)} KiB). Events: ${report.events}.`);
  print('It holds whatever personal data the store does, and is not encrypted.');
}
