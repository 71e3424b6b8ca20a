import { stringify } from 'yaml';
import { packageFile } from '../../platform/package.ts';
import { type Answers, serversOf, smtpServer, sourceOf } from './answers.ts';
import { conditionOf, endpointVariables, type OperatorAnswer, operatorsOf } from './operators.ts';

const SCHEMA = packageFile('config/weiche.schema.json');

type Lines = (string | false | undefined | Lines)[];

/** Escapes an answer, so that it is read neither as YAML syntax nor as a `${…}` placeholder. */
const quoted = (text: string) =>
  stringify(
    text.replaceAll('${', () => '$${'),
    { lineWidth: 0, blockQuote: false },
  ).trimEnd();
const variable = (name: string) => `\${${name}}`;

function general({ listen = '127.0.0.1:8080', adminListen = '127.0.0.1:8081', publicUrl, redis }: Answers): Lines {
  return [
    `# yaml-language-server: $schema=${SCHEMA.href}`,
    '# Secrets are in .env, beside this file. `weiche check` finds mistakes.',
    '',
    `listen: ${quoted(listen)} # webhooks arrive at /hooks/<source>`,
    publicUrl ? `publicUrl: ${quoted(publicUrl)}` : '# publicUrl: https://weiche.example.org # as senders reach it',
    'admin:',
    `  listen: ${quoted(adminListen)} # dashboard, admin API and metrics`,
    redis ? ['dataDir: ./data', `redis: ${variable('REDIS_URL')}`] : 'dataDir: ./data # Weiche runs its own Redis here',
  ];
}

function sources(answers: Answers): Lines {
  const { apiUrl } = answers;
  const { name, keys, hasRides, secretVariable, apiKeyVariable } = sourceOf(answers);
  const api = ['api:', `  url: ${quoted(apiUrl ?? 'https://api.example')}`, `  key: ${variable(apiKeyVariable)}`];
  return [
    'sources:',
    `  ${quoted(name)}:`,
    stringify(keys).trimEnd().replace(/^/gm, '    '),
    `    secret: ${variable(secretVariable)}`,
    hasRides && [
      '    # With the API, Weiche names the stops and finds bookings whose webhook never came.',
      api.map((line) => `    ${apiUrl ? '' : '# '}${line}`),
    ],
  ];
}

function mailSink(name: string, mailTo: string, answers: Answers): Lines {
  const { smtp, smtpUser, mailFrom = '' } = answers;
  const server = smtpServer.parse(smtp);
  const user = smtpUser ?? server.user;
  return [
    `  ${quoted(name)}:`,
    '    type: email',
    '    smtp:',
    `      host: ${quoted(server.host)}`,
    `      port: ${server.port}`,
    `      tls: ${server.tls}`,
    server.proxy && '      proxy: true',
    user && [`      user: ${quoted(user)}`, `      password: ${variable('SMTP_PASSWORD')}`],
    `    from: ${quoted(mailFrom)}`,
    `    to: ${quoted(mailTo)}`,
    '    language: de # or en',
    sourceOf(answers).sender.bookings?.personalField &&
      "    # personalData: include # to show the customer's name and contact",
  ];
}

function sqsSink(name: string, queueUrl: string): Lines {
  return [
    `  ${quoted(name)}:`,
    "    type: sqs # credentials: AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in .env, or the machine's role",
    `    queueUrl: ${quoted(queueUrl)}`,
  ];
}

function httpSink(name: string, variables: { url: string; secret: string }): Lines {
  return [
    `  ${quoted(name)}:`,
    '    type: http',
    `    url: ${variable(variables.url)}`,
    `    secret: ${variable(variables.secret)} # signs as Standard Webhooks specifies`,
  ];
}

function serverSinks(answers: Answers): Lines[] {
  return serversOf(answers).map((server) => [
    `  ${server.kind}:`,
    `    type: ${server.kind}`,
    `    url: ${variable(server.variable)}`,
    server.kind === 'amqp' && `    exchange: ${quoted(answers.amqpExchange ?? '')}`,
  ]);
}

function operatorSink(operator: OperatorAnswer, answers: Answers): Lines {
  const { name, kind, address } = operator;
  if (kind === 'email') return mailSink(name, address, answers);
  return kind === 'sqs' ? sqsSink(name, address) : httpSink(name, endpointVariables(operator));
}

function sinks(answers: Answers): Lines {
  const { sqs, http, smtp, feed, mailBookings } = answers;
  const { name, sender } = sourceOf(answers);
  const gettingBodies = (sink: Lines): Lines => [
    sink,
    !sender.bookings && "    personalData: include # the sender's bodies count as personal data",
  ];
  const mail = smtp && mailSink('mail', answers.mailTo ?? '', answers);
  return [
    'sinks:',
    gettingBodies(['  archive:', '    type: file', '    path: ./data/events.jsonl']),
    sqs && gettingBodies(sqsSink('queue', sqs)),
    serverSinks(answers).map(gettingBodies),
    http && gettingBodies(httpSink('endpoint', { url: 'ENDPOINT_URL', secret: 'ENDPOINT_SECRET' })),
    mail && (mailBookings === 'none' ? mail : gettingBodies(mail)),
    operatorsOf(answers.operator).map((operator) => operatorSink(operator, answers)),
    feed && [
      '  timetable:',
      '    type: gtfs',
      `    source: ${quoted(name)}`,
      '    # public: true # to serve it at /feeds/timetable.gtfs.zip',
    ],
  ];
}

function operators({ operator }: Answers): Lines {
  const all = operatorsOf(operator);
  const lines = all.map((each) => [
    `  - name: ${quoted(each.name)}`,
    conditionOf(each) ? `    when: ${quoted(conditionOf(each))}` : undefined,
    `    to: ${quoted(each.name)}`,
  ]);
  return all.length > 0 ? ['operators: # an open booking has one: the first that matches', lines] : [];
}

function routes(answers: Answers): Lines {
  const { sender, hasRides } = sourceOf(answers);
  const { apiUrl, operator, sqs, http, smtp, feed, mailBookings = 'all' } = answers;
  const bookingSinks = [sqs && 'queue', ...serversOf(answers).map(({ kind }) => kind), http && 'endpoint'];
  const list = (...items: (string | false | undefined)[]) => `[${items.filter(Boolean).join(', ')}]`;
  const route = (name: string, ...keys: (string | false)[]) => [
    `  - name: ${name}`,
    keys.map((key) => key && `    ${key}`),
  ];
  const changes = hasRides
    ? Boolean(apiUrl || operator?.length) && 'booking.changed'
    : 'booking.confirmed, booking.rescheduled';
  const hasBookings = sender.bookings !== undefined;
  const what = hasBookings ? 'bookings' : 'events';
  return [
    'routes: # every matching route applies',
    route('everything-to-archive', 'to: archive'),
    bookingSinks.some(Boolean) && route(what, hasBookings && 'events: booking.*', `to: ${list(...bookingSinks)}`),
    smtp &&
      mailBookings !== 'none' &&
      route(
        `${what}-by-mail`,
        hasBookings && `events: ${list('booking.created', changes, 'booking.canceled')}`,
        mailBookings === 'wheelchair' && 'when: data.wheelchairUsers > 0',
        'to: mail',
      ),
    feed && route('refetch', 'events: feed.updated', 'to: timetable'),
    route(
      'alarms',
      `events: ${list('gateway.*', feed && 'feed.held, feed.rejected, feed.expiring')}`,
      `to: ${list('archive', smtp && 'mail')}`,
    ),
  ];
}

const textOf = (lines: Lines): string =>
  lines.map((line) => (Array.isArray(line) ? textOf(line) : typeof line === 'string' ? `${line}\n` : '')).join('');

export function configText(answers: Answers): string {
  return [general, sources, sinks, operators, routes]
    .map((section) => textOf(section(answers)))
    .filter(Boolean)
    .join('\n');
}
