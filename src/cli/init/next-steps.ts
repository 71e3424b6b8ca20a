import { TRIAL_SECRET_PREFIX } from '../../platform/config-values.ts';
import { type Answers, sourceOf } from './answers.ts';
import { dotenvBeside } from './write-files.ts';

const shellWord = (text: string) => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

function commands(answers: Answers, givenFile: string | undefined): string[] {
  const suffix = givenFile ? ` --config ${shellWord(givenFile)}` : '';
  const { name, sender } = sourceOf(answers);
  const sample = sender.bookings ? 'booking' : 'event';
  const rows = [
    ['serve', 'runs the gateway'],
    [`send ${name}`, `in a second terminal: a test ${sample}, which ends in data/events.jsonl`],
    ['doctor', 'tries every connection, and delivers nothing'],
  ] as const;
  const width = Math.max(...rows.map(([command]) => command.length)) + suffix.length;
  return rows.map(([command, purpose]) => `  weiche ${(command + suffix).padEnd(width)}  # ${purpose}`);
}

function atSender(answers: Answers, dotenv: string, isTrial: boolean): string[] {
  const { publicUrl, listen = '127.0.0.1:8080' } = answers;
  const { name: source, sender, secretVariable: name } = sourceOf(answers);
  const address = `${publicUrl?.replace(/\/+$/, '') ?? 'https://YOUR-HOST'}/hooks/${source}`;
  const words = sender.setup;
  const steps = [
    `Make ${listen} reachable from the internet over HTTPS, with a reverse proxy or with \`tls:\`.`,
    words.place,
    `Address: ${address}`,
    `Events: ${words.events(answers)}`,
    isTrial
      ? `${words.secret}\n     Put it into ${dotenv} as ${name}, in place of the trial secret, and restart Weiche\n     (or send it SIGHUP). Until then, real webhooks are refused with 401.`
      : `${words.secret}\n     It must be the one that ${dotenv} holds as ${name}.`,
    words.proof,
  ];
  return [`To connect ${sender.title}:`, ...steps.map((step, index) => `  ${index + 1}. ${step}`)];
}

/** Names variables, and never shows their values. */
export function nextSteps(answers: Answers, variables: Record<string, string>, file: string, isGiven: boolean): string {
  const dotenv = dotenvBeside(file);
  const isTrial = variables[sourceOf(answers).secretVariable]?.startsWith(TRIAL_SECRET_PREFIX) ?? false;
  const overridden = Object.keys(variables).filter(
    (name) => (process.env[name]?.trim() ?? variables[name]) !== variables[name],
  );
  const notes = [
    answers.sqs &&
      `For SQS, add AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to ${dotenv}, unless this machine has a role.`,
    answers.amqp &&
      'For AMQP, declare the exchange and bind a durable queue to it for every type of event that it gets.',
    answers.http && `The endpoint can verify deliveries with ENDPOINT_SECRET from ${dotenv}.`,
    !answers.smtp && 'Alarms go only to the file and the dashboard. Add a mail sink to be told of them.',
    ...overridden.map((name) => `${name} has another value in the environment, which wins over ${dotenv}. Unset it.`),
  ].filter(Boolean);
  return [
    [`Wrote ${file}, and ${dotenv} with ${isTrial ? 'a trial secret' : 'the secrets'}; only you can read that one.`],
    ['To try it:', ...commands(answers, isGiven ? file : undefined)],
    atSender(answers, dotenv, isTrial),
    notes,
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
