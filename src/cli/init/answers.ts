import * as z from 'zod';
import { amqpSettings } from '../../delivery/sinks/amqp/kind.ts';
import { mailbox, mailboxes } from '../../delivery/sinks/email/addresses.ts';
import { smtpSettings } from '../../delivery/sinks/email/smtp-settings.ts';
import { mqttSettings } from '../../delivery/sinks/mqtt/kind.ts';
import { postgresSettings } from '../../delivery/sinks/postgres/kind.ts';
import { sqsSettings } from '../../delivery/sinks/sqs/kind.ts';
import { GATEWAY_SOURCE } from '../../events/event-types.ts';
import { configSchema } from '../../gateway/config/schema.ts';
import { hasRides, SENDERS, STARTERS, senderOf, sourceSettings } from '../../intake/sources/registry.ts';
import { apiSettings } from '../../intake/sources/rufbusle/api-settings.ts';
import { httpUrl, name, secret } from '../../platform/config-values.ts';
import { UserError } from '../../platform/errors.ts';
import { redisSettings } from '../../store/redis/settings.ts';
import { conditionOf, operatorAnswer, operatorsOf } from './operators.ts';

/** A mail server may be given without its scheme. */
export const smtpServer = z
  .string()
  .transform((text): z.input<typeof smtpSettings> => (text.includes('://') ? text : `smtp://${text}`))
  .pipe(smtpSettings);

/** Each answer is validated by the schema of the setting that it becomes. */
const RULES = {
  name: name.refine((text) => text !== GATEWAY_SOURCE, "that name is taken by Weiche's own events"),
  secret,
  publicUrl: z
    .string()
    .regex(/^https:\/\/[^@?#]+$/i, 'expected https://, without a login or query: senders deliver to nothing else')
    .refine((url) => !url.includes('/hooks/'), 'give the address without /hooks/…')
    .pipe(httpUrl),
  listen: configSchema.shape.listen,
  adminListen: configSchema.shape.listen,
  redis: redisSettings.options[0],
  apiUrl: apiSettings.shape.url,
  apiKey: apiSettings.shape.key,
  sqs: sqsSettings.shape.queueUrl,
  postgres: postgresSettings.shape.url,
  amqp: amqpSettings.shape.url,
  amqpExchange: amqpSettings.shape.exchange,
  mqtt: mqttSettings.shape.url,
  http: httpUrl,
  smtp: smtpServer,
  smtpUser: secret,
  smtpPassword: secret,
  mailFrom: mailbox,
  mailTo: mailboxes,
};

export type TextAnswer = keyof typeof RULES;

/** What the options or the questions yield. */
export interface Answers extends Partial<Record<TextAnswer, string>> {
  /** One of `STARTERS`. */
  sender?: string;
  feed?: boolean;
  /** One text for each operator, as `operatorAnswer` reads it. */
  operator?: string[];
  mailBookings?: 'all' | 'wheelchair' | 'none';
}

export const DEFAULT_SENDER = Object.keys(STARTERS)[0] as string;

/** The source that the answers describe. `keys` are written into the file. */
export function sourceOf({ sender: name = DEFAULT_SENDER, name: givenName }: Answers) {
  const keys = STARTERS[name]?.keys ?? {};
  const settings = sourceSettings.parse({ ...keys, secret: '' });
  const variable = (suffix: string) => `${name.toUpperCase().replaceAll('-', '_')}_${suffix}`;
  return {
    name: givenName ?? name,
    keys,
    sender: senderOf(settings),
    hasRides: hasRides(settings),
    secretVariable: variable('SECRET'),
    apiKeyVariable: variable('API_KEY'),
  };
}

const RIDE_SENDERS = Object.entries(SENDERS)
  .flatMap(([type, { title }]) => (hasRides({ type }) ? title : []))
  .join(' and ');

const SERVER_KINDS = ['postgres', 'amqp', 'mqtt'] as const;

/** The databases and brokers that were given. Each becomes a sink named after its kind, with its URL in a variable. */
export function serversOf(answers: Answers) {
  return SERVER_KINDS.filter((kind) => answers[kind]).map((kind) => ({ kind, variable: `${kind.toUpperCase()}_URL` }));
}

const NEEDS: Partial<Record<keyof Answers, (keyof Answers)[]>> = {
  apiKey: ['apiUrl'],
  feed: ['apiUrl'],
  amqp: ['amqpExchange'],
  amqpExchange: ['amqp'],
  smtp: ['mailFrom', 'mailTo'],
  smtpUser: ['smtp'],
  smtpPassword: ['smtpUser'],
  mailFrom: ['smtp'],
  mailTo: ['smtp'],
  mailBookings: ['smtp'],
};

const optionOf = (key: string) => `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** What is wrong with an answer, if anything. The message never quotes the answer, which may be a secret. */
export function validationError(key: TextAnswer, text: string): string | undefined {
  if (/[\p{Cc}\u2028\u2029]/u.test(text.trim())) return 'must be one line, without control characters';
  const issue = RULES[key].safeParse(text.trim()).error?.issues[0];
  if (issue?.code !== 'invalid_union') return issue?.message;
  return issue.errors.flat().find(({ code }) => code !== 'invalid_type')?.message ?? issue.message;
}

const OWN_NAMES = ['archive', 'queue', 'endpoint', 'mail', 'timetable', 'bookings', 'refetch', 'alarms'];

export function operatorErrors(answers: Answers): string[] {
  const { operator: texts = [], feed, smtp } = answers;
  const errors = texts.flatMap((text) => operatorAnswer.safeParse(text).error?.issues[0]?.message ?? []);
  const operators = operatorsOf(texts);
  const taken = new Set([...OWN_NAMES, ...SERVER_KINDS]);
  for (const { name, kind, lines } of operators) {
    if (taken.has(name)) errors.push(`the name "${name}" is taken`);
    taken.add(name);
    if (kind === 'email' && !smtp) errors.push(`mail to "${name}" needs a mail server (--smtp)`);
    if (lines.length > 0 && !feed) errors.push(`the lines of "${name}" need the timetable (--feed)`);
  }
  if (operators.filter((operator) => !conditionOf(operator)).length > 1) {
    errors.push('only one can drive the rest; give the others a mode= or a line=');
  }
  if (operators.length > 0 && !sourceOf(answers).hasRides) errors.push(`it is for ${RIDE_SENDERS} only`);
  return errors;
}

/** The answers, trimmed. Throws with every error at once. */
export function checkAnswers(given: Answers): Answers {
  const answers = { ...given };
  const errors: string[] = [];
  for (const key of Object.keys(RULES) as TextAnswer[]) {
    const text = given[key];
    if (text === undefined) continue;
    answers[key] = text.trim();
    const error = validationError(key, text);
    if (error) errors.push(`${optionOf(key)}: ${error}`);
  }
  for (const [key, needed] of Object.entries(NEEDS)) {
    const missing = given[key as keyof Answers] ? needed.filter((other) => given[other] === undefined) : [];
    if (missing.length > 0) errors.push(`${optionOf(key)} needs ${missing.map(optionOf).join(' and ')}`);
  }
  if (!sourceOf(given).hasRides && (given.apiUrl || given.mailBookings === 'wheelchair')) {
    errors.push(`--api-url, --feed and --mail-bookings wheelchair are for ${RIDE_SENDERS} only`);
  }
  errors.push(...operatorErrors(given).map((error) => `--operator: ${error}`));
  if (errors.length > 0) throw new UserError(errors.join('\n'), 2);
  return answers;
}
