import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { type Command, Option } from 'commander';
import { readDotenv, withRealEnvironment } from '../../gateway/config/environment.ts';
import { STARTERS } from '../../intake/sources/registry.ts';
import { UserError } from '../../platform/errors.ts';
import { type Answers, checkAnswers, DEFAULT_SENDER } from '../init/answers.ts';
import { ask } from '../init/ask.ts';
import { configText } from '../init/config-text.ts';
import { nextSteps } from '../init/next-steps.ts';
import { OPERATOR_EXAMPLE } from '../init/operators.ts';
import { dotenvText, variablesFor } from '../init/variables.ts';
import { dotenvBeside, writeFiles } from '../init/write-files.ts';
import { type ConfigOption, examples } from '../options.ts';
import { isInteractive, print } from '../terminal.ts';

interface InitOptions extends ConfigOption, Answers {
  yes?: boolean;
  force?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(new Option('--sender <type>', `who sends (default: ${DEFAULT_SENDER})`).choices(Object.keys(STARTERS)))
    .option('--name <name>', "the source's name, as in /hooks/<name> (default: the sender's)")
    .option('--secret <secret>', 'the signing secret (default: the variable <SENDER>_SECRET, else a trial one)')
    .option('--public-url <url>', 'the https:// address under which the sender reaches Weiche')
    .option('--listen <address>', 'where webhooks arrive (default: 127.0.0.1:8080)')
    .option('--admin-listen <address>', 'where the dashboard is (default: 127.0.0.1:8081)')
    .option('--redis <url>', 'a Redis to use (default: Weiche runs its own)')
    .option('--api-url <url>', "RufBusle's API, for reconciliation and stop names")
    .option('--api-key <key>', 'its key (default: RUFBUSLE_API_KEY)')
    .option('--feed', 'keep the timetable, for lines and departure times; needs the API')
    .option('--sqs <queue-url>', 'send bookings to this SQS queue')
    .option('--postgres <url>', 'keep bookings in this PostgreSQL database')
    .option('--amqp <url>', 'send bookings to this AMQP broker')
    .option('--amqp-exchange <name>', 'its exchange')
    .option('--mqtt <url>', 'send bookings to this MQTT broker')
    .option('--http <url>', 'send bookings to this endpoint, signed')
    .option('--smtp <server>', 'send bookings and alarms through this mail server, as host:port or smtp://…')
    .option('--smtp-user <user>', 'its login')
    .option('--smtp-password <password>', 'its password (default: SMTP_PASSWORD)')
    .option('--mail-from <address>', "the mails' sender")
    .option('--mail-to <addresses>', 'their recipients, separated by commas')
    .addOption(
      new Option('--mail-bookings <which>', 'bookings to mail (default: all)').choices(['all', 'wheelchair', 'none']),
    )
    .option(
      '--operator <operator>',
      `one for each operator, as "${OPERATOR_EXAMPLE}"; without mode and line it drives the rest`,
      (text: string, earlier: string[] = []) => [...earlier, text],
    )
    .option('-y, --yes', 'ask nothing, and take the defaults')
    .option('--force', 'replace the configuration; variables in .env that are not given anew stay')
    .addHelpText(
      'after',
      examples(
        'init',
        'init --name musterstadt --public-url https://weiche.example.org --api-url https://rufbusle.example --feed',
        'init --sender bookbase --smtp mail.example:587 --mail-from weiche@example.org --mail-to praxis@example.org',
      ),
    )
    .action(init);
}

export async function init({ config, yes, force, ...given }: InitOptions): Promise<void> {
  const file = config || 'weiche.yaml';
  if (basename(file) === '.env' || file.endsWith('/') || existsSync(`${file}/`)) {
    throw new UserError('--config must name the file to write, such as /etc/weiche/weiche.yaml.', 2);
  }
  // A new weiche.yaml would be read in place of config/weiche.yaml.
  const existing = [file, dotenvBeside(file), ...(config ? [] : ['config/weiche.yaml'])].filter(existsSync);
  if (existing.length > 0 && !force) {
    throw new UserError(
      `Found ${existing.join(' and ')}, so nothing was written. Use another folder, or --force to write ${file} anew; the variables in .env stay.`,
    );
  }

  const asks = isInteractive() && !yes && Object.keys(given).length === 0;
  const answers = checkAnswers(asks ? await ask() : given);
  // A sender shows its secret only once, so even --force keeps the variables for which no new value was given.
  const kept = await readDotenv(dotenvBeside(file));
  const variables = variablesFor(answers, { ...withRealEnvironment({}), ...kept });
  await writeFiles(file, configText(answers), dotenvText({ ...kept, ...variables }));
  print(nextSteps(answers, variables, file, Boolean(config)));
}
