import { Option } from 'commander';
import type { SelectionReport } from '../store/selection.ts';
import { print } from './terminal.ts';

export function previewOption(): Option {
  return new Option('--preview <id>', 'do exactly what that dry run showed, and only once').conflicts('dryRun');
}

/** The closing lines of a command whose dry run can be confirmed. */
export function printPreviewNotes(command: string, report: SelectionReport & { dryRun: boolean }): void {
  const { dryRun, preview, outdated, repeated } = report;
  if (dryRun) {
    print('\nThis was a dry run: nothing has changed.');
    if (preview) print(`To do exactly this, within an hour: weiche ${command} --preview ${preview}`);
  }
  if (outdated) print(`\nLeft alone, as they have changed or gone since the preview: ${outdated}.`);
  if (repeated) print('\nThis preview had been carried out before. Nothing was done again.');
}
