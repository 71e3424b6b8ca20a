import type { Command } from 'commander';
import { perform } from '../../admin/operation.ts';
import { erasePerson } from '../../admin/operations/erase.ts';
import type { ErasureReport } from '../../bookings/erase/erase.ts';
import { UserError } from '../../platform/errors.ts';
import { printTable } from '../format.ts';
import { type ConfigOption, examples, type JsonOption, jsonOption } from '../options.ts';
import { COMMAND_LINE, withServices } from '../run-operation.ts';
import { print, printJson } from '../terminal.ts';

interface EraseOptions extends ConfigOption, JsonOption {
  email?: string;
  booking?: string;
  source?: string;
  dryRun?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(jsonOption())
    .option('--email <address>', 'all events that name this address, and the other events of their bookings')
    .option('--booking <id>', 'all events of this booking, by id or reference')
    .option('--source <name>', 'look only at this source')
    .option('--dry-run', 'report, and change nothing')
    .addHelpText('after', examples('erase --email anna@example.org --dry-run', 'erase --booking BB-7K3D9Q'))
    .action(erase);
}

function describeRedisFiles({ managed, problem }: ErasureReport['redis']): string {
  if (managed) return problem ? `${problem}\nRun this again.` : "The managed Redis's files were rewritten.";
  const beyond = "Its snapshots, its replicas' files and its provider's backups are beyond Weiche's reach.";
  return problem
    ? `The data remains in Redis's append-only file until its operator rewrites that: ${problem}\n${beyond}`
    : `Redis has rewritten its append-only file, if it keeps one. ${beyond}`;
}

function show({ dryRun, events, erased, bookings, sinks, unknownSinks, redis }: ErasureReport): void {
  if (events === 0) print('No retained event matches.');
  else print(`Events found: ${events}. ${dryRun ? 'Data would be erased from' : 'Data erased from'}: ${erased}.`);
  if (bookings.length > 0) print(`Bookings: ${bookings.map(({ source, id }) => `${id} (${source})`).join(', ')}`);
  if (sinks.length > 0) {
    print('\nThese sinks had received the data, and it must be erased there too:');
    printTable(
      ['Sink', 'Events taken', 'Sent, not taken'],
      sinks.map(({ sink, received, attempted }) => [sink, received, attempted]),
    );
    print();
  } else if (events > 0) print('No sink is known to have received personal data of these events.');
  if (unknownSinks.length > 0) {
    print(`These sinks may have received it; the records have expired: ${unknownSinks.join(', ')}`);
  }
  if (dryRun) print('Nothing was changed.');
  else print(`${describeRedisFiles(redis)}\nEarlier backups still hold the data: after a restore, erase it again.`);
}

async function erase(who: string | undefined, options: EraseOptions): Promise<void> {
  const { email, booking, source, dryRun } = options;
  if ([who, email, booking].filter((given) => given !== undefined).length !== 1) {
    throw new UserError('Say whose data to erase: either --email ADDRESS or --booking ID.', 2);
  }
  const input = {
    email,
    booking,
    source,
    dryRun,
    ...(who !== undefined && { [who.includes('@') ? 'email' : 'booking']: who }),
  };
  const report = await withServices(
    options,
    (services) => perform(erasePerson, services, input, COMMAND_LINE),
    'attach-or-start',
  );
  if (options.json) printJson(report);
  else show(report);
  // An address that matches nothing is no failure: that is how it stands once it has been erased.
  const isUnknownBooking = input.booking !== undefined && report.events === 0;
  if (isUnknownBooking || (report.redis.managed && report.redis.problem)) process.exitCode = 1;
}
