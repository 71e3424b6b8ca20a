import { type Command, Option } from 'commander';
import { declare } from '../declare.ts';

export function declareRides(program: Command): void {
  declare(program, {
    usage: 'rides [date]',
    summary: "list a day's rides: today (the default), tomorrow, YYYY-MM-DD or DD.MM.YYYY",
    examples: ['rides', 'rides tomorrow --source musterstadt', 'rides 12.08.2027 --csv > fahrten.csv'],
    printsData: true,
  })
    .option('--source <name>', 'one source only (default: every RufBusle source)')
    .addOption(new Option('--csv', 'print CSV for German Excel').conflicts('json'))
    .action(async (date, options) => (await import('../commands/rides.ts')).rides(date, options));
}
