import { type Command, Option } from 'commander';
import { declare } from '../declare.ts';

export function declareSetup(program: Command): void {
  declare(program, {
    usage: 'init',
    summary: 'write a first configuration and its .env; without options, on a terminal, it asks',
    examples: [
      'init',
      'init --name musterstadt --public-url https://weiche.example.org --api-url https://rufbusle.example --feed',
      'init --sender bookbase --smtp mail.example:587 --mail-from weiche@example.org --mail-to praxis@example.org',
    ],
  })
    .addOption(new Option('--sender <type>', 'who sends (default: rufbusle)').choices(['rufbusle', 'bookbase']))
    .option('--name <name>', "the source's name, as in /hooks/<name> (default: the sender's)")
    .option('--secret <secret>', 'the signing secret (default: RUFBUSLE_SECRET or BOOKBASE_SECRET, else a trial one)')
    .option('--public-url <url>', 'the https:// address under which the sender reaches Weiche')
    .option('--listen <address>', 'where webhooks arrive (default: 127.0.0.1:8080)')
    .option('--admin-listen <address>', 'where the dashboard is (default: 127.0.0.1:8081)')
    .option('--redis <url>', 'a Redis to use (default: Weiche runs its own)')
    .option('--api-url <url>', "RufBusle's API, for reconciliation and stop names")
    .option('--api-key <key>', 'its key (default: RUFBUSLE_API_KEY)')
    .option('--feed', 'keep the timetable, for lines and departure times; needs the API')
    .option('--sqs <queue-url>', 'send bookings to this SQS queue')
    .option('--http <url>', 'send bookings to this endpoint, signed')
    .option('--smtp <server>', 'send bookings and alarms through this mail server, as host:port or smtp://…')
    .option('--smtp-user <user>', 'its login')
    .option('--smtp-password <password>', 'its password (default: SMTP_PASSWORD)')
    .option('--mail-from <address>', "the mails' sender")
    .option('--mail-to <addresses>', 'their recipients, separated by commas')
    .addOption(
      new Option('--mail-bookings <which>', 'bookings to mail (default: all)').choices(['all', 'wheelchair', 'none']),
    )
    .option('-y, --yes', 'ask nothing, and take the defaults')
    .option('--force', 'replace the configuration; variables in .env that are not given anew stay')
    .action(async (options) => (await import('../commands/init.ts')).init(options));

  declare(program, {
    usage: 'doctor',
    summary: 'try every outside connection, and say how to mend what fails; deliver nothing',
    examples: ['doctor', 'doctor --json --timeout 5s'],
    printsData: true,
  })
    .option('--timeout <duration>', 'how long each check may take', '20s')
    .action(async (options) => (await import('../commands/doctor.ts')).doctor(options));
}
