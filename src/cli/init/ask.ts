import { confirm, intro, isCancel, multiselect, outro, password, select, text } from '@clack/prompts';
import { STARTERS } from '../../intake/sources/registry.ts';
import { UserError } from '../../platform/errors.ts';
import { type Answers, operatorErrors, smtpServer, sourceOf, type TextAnswer, validationError } from './answers.ts';
import { OPERATOR_EXAMPLE } from './operators.ts';

async function answerTo<Value>(question: Promise<Value>): Promise<Exclude<Value, symbol>> {
  const answer = await question;
  if (isCancel(answer)) throw new UserError('Nothing was written.');
  return answer as Exclude<Value, symbol>;
}

interface PromptOptions {
  placeholder?: string;
  optional?: boolean;
  hidden?: boolean;
}

async function askForOperators(answers: Answers): Promise<void> {
  while (true) {
    const withNext = (next: string) => [...(answers.operator ?? []), next];
    const next = await answerTo(
      text({
        message:
          "An operator's name, its mail address or URL, and what it drives, unless it is the rest (Enter: no more)",
        placeholder: OPERATOR_EXAMPLE,
        validate: (value = '') =>
          value.trim() ? operatorErrors({ ...answers, operator: withNext(value) })[0] : undefined,
      }),
    );
    if (!next?.trim()) return;
    answers.operator = withNext(next);
  }
}

export async function ask(): Promise<Answers> {
  intro('A first configuration for Weiche');
  const sender = await answerTo(
    select({
      message: 'Who sends the webhooks?',
      options: Object.entries(STARTERS).map(([value, { label }]) => ({ value, label })),
    }),
  );
  const answers: Answers = { sender };
  const {
    hasRides,
    sender: { title, bookings },
  } = sourceOf(answers);
  const what = bookings ? 'bookings' : 'events';

  async function askFor(key: TextAnswer, message: string, { placeholder, optional, hidden }: PromptOptions = {}) {
    const validate = (value = '') => (optional && !value.trim() ? undefined : validationError(key, value));
    const value = await answerTo((hidden ? password : text)({ message, placeholder, validate }));
    answers[key] = value?.trim() || undefined;
    return answers[key];
  }

  const optional = true;
  await askFor('name', 'A short name for this source, such as your town', { placeholder: sender, optional });
  await askFor('publicUrl', "Weiche's public https:// address (Enter: not known yet)", { optional });
  await askFor('secret', 'The signing secret (Enter: not shown yet, use a trial one)', { optional, hidden: true });
  const apiQuestion = `The address of ${title}'s API, to find missed bookings and stop names (Enter: none)`;
  if (hasRides && (await askFor('apiUrl', apiQuestion, { optional }))) {
    await askFor('apiKey', 'The API key', { hidden: true });
    answers.feed = await answerTo(confirm({ message: 'Keep the timetable too, for lines and departure times?' }));
  }

  const sinks = await answerTo(
    multiselect({
      message: 'Events go into a file. Where else?',
      required: false,
      options: [
        { value: 'mail', label: 'Mail', hint: `${what} and alarms` },
        { value: 'sqs', label: 'An Amazon SQS queue' },
        { value: 'postgres', label: 'A PostgreSQL database' },
        { value: 'amqp', label: 'An AMQP exchange', hint: 'RabbitMQ' },
        { value: 'mqtt', label: 'An MQTT broker' },
        { value: 'http', label: 'An HTTP endpoint' },
      ],
    }),
  );
  if (sinks.includes('mail')) {
    const server = smtpServer.parse(await askFor('smtp', 'The mail server', { placeholder: 'mail.example.org:587' }));
    if (!server.user && (await askFor('smtpUser', 'Its login (Enter: none)', { optional }))) {
      await askFor('smtpPassword', 'Its password', { hidden: true });
    }
    await askFor('mailFrom', "The mails' sender", { placeholder: 'weiche@example.org' });
    await askFor('mailTo', 'Their recipients, separated by commas', { placeholder: 'leitstelle@example.org' });
    answers.mailBookings = await answerTo(
      select<NonNullable<Answers['mailBookings']>>({
        message: `Which ${what} should be mailed, besides the alarms?`,
        options: [
          { value: 'all', label: 'All' },
          ...(hasRides ? [{ value: 'wheelchair' as const, label: 'Those with a wheelchair' }] : []),
          { value: 'none', label: 'None' },
        ],
      }),
    );
  }
  if (sinks.includes('sqs')) await askFor('sqs', "The queue's URL");
  const hidden = true;
  if (sinks.includes('postgres'))
    await askFor('postgres', 'The database, as postgres://user:password@host/name', { hidden });
  if (sinks.includes('amqp')) {
    await askFor('amqp', 'The AMQP broker, as amqps://user:password@host/vhost', { hidden });
    await askFor('amqpExchange', 'Its exchange', { placeholder: 'rides' });
  }
  if (sinks.includes('mqtt')) await askFor('mqtt', 'The MQTT broker, as mqtts://user:password@host', { hidden });
  if (sinks.includes('http')) await askFor('http', "The endpoint's URL");
  if (
    hasRides &&
    (await answerTo(confirm({ message: 'Do several operators share the rides?', initialValue: false })))
  ) {
    await askForOperators(answers);
  }
  outro('That is all.');
  return answers;
}
