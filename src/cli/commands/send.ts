import type { Command } from 'commander';
import { type Dispatcher, request } from 'undici';
import { ownListener } from '../../admin/doctor/own-listener.ts';
import { isOfBooking } from '../../events/event.ts';
import { coded, inEnglish } from '../../events/wording/reasons.ts';
import { loadConfig } from '../../gateway/config/load-config.ts';
import type { Config } from '../../gateway/config/schema.ts';
import { destinationOf, type SinkSettings } from '../../gateway/config/sinks.ts';
import { httpUrl } from '../../platform/config-values.ts';
import { UserError } from '../../platform/errors.ts';
import { Outbound } from '../../platform/outbound/outbound.ts';
import { offlineRides } from '../../timetable/rides/local-rides.ts';
import { changeWebhook, chooseWebhook, dryRun, type Webhook } from '../dry-run.ts';
import { subjectText } from '../format.ts';
import { type ConfigOption, examples, type JsonOption, jsonOption } from '../options.ts';
import { type SetOption, setOption } from '../set-fields.ts';
import { confirm, isInteractive, oneRow, print, printJson } from '../terminal.ts';

interface SendOptions extends ConfigOption, JsonOption, SetOption {
  file?: string;
  url?: string;
  yes?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(jsonOption())
    .option('--file <body>', 'post this file as it is, in place of a made-up sample')
    .addOption(setOption())
    .option('--url <address>', "the gateway's address (default: from `listen`)")
    .option('-y, --yes', 'do not ask before reaching outside sinks')
    .addHelpText(
      'after',
      examples(
        'send musterstadt',
        'send musterstadt --set ride.line=R7 --set seats=5',
        'send praxis booking.rescheduled',
        'send musterstadt --file body.json',
        'send shop orders.paid --set data.total_price=120',
      ),
    )
    .action(send);
}

const TIMEOUT_MS = 10_000;

async function gatewayAddress(
  config: Config,
  given: string | undefined,
): Promise<{ url: string; dispatcher: Dispatcher }> {
  if (given) {
    if (!httpUrl.safeParse(given).success) throw new UserError('--url must be an http:// or https:// address.', 2);
    const dispatcher = await new Outbound(config.outbound, config.baseDir).dispatcher();
    return { url: given.replace(/\/+$/, ''), dispatcher };
  }
  if (config.listen.port === 0) throw new UserError('`listen` has port 0, so give the address with --url.', 2);
  return ownListener(config);
}

async function post(config: Config, webhook: Webhook, secret: string, givenUrl: string | undefined) {
  const { url, dispatcher } = await gatewayAddress(config, givenUrl);
  const { sender, bytes, headers } = webhook;
  const response = await request(`${url}/hooks/${webhook.source}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...sender.signature.sign(secret, bytes, headers, Date.now()) },
    body: bytes,
    dispatcher,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: NodeJS.ErrnoException) => {
    throw new UserError(`No answer from ${url} (${error.code ?? error.name}). Is \`weiche serve\` running?`);
  });
  const answer = (await response.body.json().catch(() => null)) as { result?: string; error?: string } | null;
  return { status: response.statusCode, result: answer?.result, error: answer?.error };
}

async function send(source: string, type: string | undefined, options: SendOptions): Promise<void> {
  const config = await loadConfig(options.config);
  const rides = await offlineRides(config);
  const webhook = changeWebhook(await chooseWebhook(config, source, type, options.file), options.set ?? [], rides);
  const [secret] = webhook.settings.secret;
  if (!secret) throw new UserError(`The source "${source}" has no secret to sign with.`, 2);

  const outcome = dryRun(config, webhook, rides);
  const event = outcome.kind === 'event' ? outcome.event : undefined;
  const sinks = (outcome.kind === 'event' ? outcome.sinks : []).map(({ sink }) => {
    const settings = config.sinks[sink] as SinkSettings;
    return event?.test && settings.type === 'board'
      ? { sink, description: inEnglish(coded('board_no_samples')), outside: false }
      : { sink, ...destinationOf(settings) };
  });
  const lines = (listed: typeof sinks) => listed.map(({ sink, description }) => `  ${sink}: ${description}`).join('\n');
  const outside = sinks.filter((sink) => sink.outside);
  if (outside.length > 0 && isInteractive() && !options.yes) {
    const what = event?.test ? 'This sample, marked as a test,' : 'This body is NOT marked as a test. It';
    if (!(await confirm(`${what} would reach:\n${lines(outside)}\nSend it?`))) throw new UserError('Nothing was sent.');
  }

  const { status, result, error } = await post(config, webhook, secret, options.url);
  if (options.json) printJson({ status, result, error, event, sinks: sinks.map(({ sink }) => sink) });
  if (!result) throw new UserError(`The gateway answered ${status}${error ? `: ${error}` : ''}.`);
  if (options.json) return;
  const about = event && oneRow(`${event.type}${event.subject ? ` of ${subjectText(event)}` : ''} (${event.id})`);
  print(
    `${status} ${result}${outcome.kind === 'unreadable' ? `: ${inEnglish(outcome.cause)}` : about ? `: ${about}` : ''}`,
  );
  if (result !== 'stored') return;
  if (event?.operator) print(`Operator: ${event.operator}`);
  print(sinks.length > 0 ? `Its routes lead to:\n${lines(sinks)}` : 'No route takes it.');
  const mayBeKnown = event && isOfBooking(event) && event.type !== 'booking.created' && (options.file || options.set);
  if (mayBeKnown)
    print(`If the booking is already stored, it goes to the sinks that hold it. See \`weiche trace ${event.id}\`.`);
}
