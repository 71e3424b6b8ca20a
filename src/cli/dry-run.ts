import { readFile } from 'node:fs/promises';
import { isBookingType, unknownBooking } from '../events/booking.ts';
import type { WeicheEvent } from '../events/event.ts';
import { canonicalType, TEST_PREFIX } from '../events/event-types.ts';
import { payloadIn, withPayload } from '../events/payload.ts';
import type { RoutingRecord } from '../events/planned-delivery.ts';
import { inEnglish } from '../events/wording/reasons.ts';
import type { Config } from '../gateway/config/schema.ts';
import { buildEvent } from '../intake/arrival.ts';
import { planContext } from '../intake/intake.ts';
import { readBody } from '../intake/sources/envelope.ts';
import { type SourceSettings, senderOf } from '../intake/sources/registry.ts';
import type { ParsedBody, Posted, Sender } from '../intake/sources/sender.ts';
import { plainType } from '../intake/sources/webhook/webhook.ts';
import { UserError } from '../platform/errors.ts';
import { stringifyExactly } from '../platform/exact-json.ts';
import type { JsonObject } from '../platform/json.ts';
import { unknownName } from '../platform/suggestions.ts';
import type { PlannedEvent } from '../routing/handover.ts';
import { plan } from '../routing/plan.ts';
import type { Route } from '../routing/route.ts';
import { Rules } from '../routing/rules.ts';
import type { LocalRides } from '../timetable/rides/local-rides.ts';
import { withFieldsSet, withPlacesSet } from './set-fields.ts';

export interface Webhook extends Posted {
  source: string;
  settings: SourceSettings;
  sender: Sender;
}

function sampleType(sender: Sender, given: string | undefined): string {
  const [usual = ''] = sender.eventTypes;
  if (!sender.bookings) return given ?? usual;
  const wanted = canonicalType(given ?? usual);
  const types = [...sender.eventTypes, ...(sender.pingType ? [sender.pingType] : [])];
  if (!types.includes(wanted)) throw unknownName(`${sender.title} event type`, wanted, types);
  return wanted;
}

/** The webhook that `send` and `explain` work on: a file as it is, or a made-up sample of the type. */
export async function chooseWebhook(config: Config, source: string, type?: string, file?: string): Promise<Webhook> {
  const settings = Object.hasOwn(config.sources, source) ? config.sources[source] : undefined;
  if (!settings) throw unknownName('source', source, Object.keys(config.sources));
  const sender = senderOf(settings);
  if (file && type && !sender.typeHeader) throw new UserError('Give either a type or --file, not both.', 2);
  if (file && !type && sender.typeHeader)
    throw new UserError(`"${source}" has its type in the header ${sender.typeHeader}, so give a type with --file.`, 2);
  const [wanted, now] = [sampleType(sender, type), new Date()];
  const headers = sender.sampleHeaders?.(wanted, now) ?? {};
  const bytes = file
    ? await readFile(file).catch((error: NodeJS.ErrnoException) => {
        throw new UserError(`Cannot read ${file} (${error.code}).`, 2);
      })
    : Buffer.from(JSON.stringify(sender.sample(wanted, now)));
  const webhook = { source, settings, sender, bytes, headers };
  if (type && !file && !sender.bookings) {
    const { reading } = readBody(sender, webhook);
    if (reading.kind === 'event' && reading.type !== plainType(type))
      throw new UserError(
        `"${source}" cannot send that type: it would be read as ${reading.type}. See its \`fields.type\`.`,
        2,
      );
  }
  return webhook;
}

/** The webhook with `--set` applied to its booking, or for a `webhook` source to any place. */
export function changeWebhook(webhook: Webhook, assignments: string[], rides: LocalRides): Webhook {
  if (assignments.length === 0) return webhook;
  const { source, sender } = webhook;
  const { reading: before, body: parsed } = readBody(sender, webhook);
  if (!sender.bookings) {
    if (!parsed) throw new UserError('--set needs a body that is JSON.', 2);
    const { body, headers } = withPlacesSet({ body: parsed, headers: webhook.headers }, assignments);
    return { ...webhook, bytes: Buffer.from(stringifyExactly(body)), headers };
  }
  if (before.kind !== 'event' || !isBookingType(before.type)) throw new UserError("--set needs a booking's event.", 2);
  const body = parsed as JsonObject;
  body.data = withFieldsSet(body.data, assignments, sender, rides.sources.get(source));
  const bytes = Buffer.from(stringifyExactly(body));
  const after = readBody(sender, { ...webhook, bytes }).reading;
  if (before.subject?.startsWith(TEST_PREFIX) && after.kind === 'event' && !after.subject?.startsWith(TEST_PREFIX)) {
    throw new UserError(`A sample's id must start with ${TEST_PREFIX}, or it would pass for a real booking.`, 2);
  }
  return { ...webhook, bytes };
}

interface RouteExplanation {
  route: string;
  isOperator: boolean;
  matches: boolean;
  reason: string;
  to: readonly string[];
}

export interface RoutedEvent {
  /** Without personal data. */
  event: WeicheEvent;
  /** The operators, and then the routes. */
  routes: RouteExplanation[];
  sinks: { sink: string; event: WeicheEvent }[];
}

export type DryRun = Exclude<ParsedBody, { kind: 'event' }> | ({ kind: 'event' } & RoutedEvent);

function reasonForOperator(operator: Route, event: WeicheEvent, { matched, failed }: RoutingRecord): string {
  const isChosen = matched?.includes(operator.name);
  const unknown = Object.keys(failed ?? {}).filter((name) => name !== operator.name);
  if (!isChosen)
    return event.operator && unknown.length === 0
      ? `${event.operator} comes first`
      : 'an earlier condition cannot be evaluated';
  if (!operator.isUnconditional) return 'it is the first operator whose condition holds';
  return unknown.length > 0
    ? `it takes the rest, and the condition of ${unknown.join(', ')} cannot be evaluated`
    : 'it takes the rest';
}

function reasonFor(route: Route, isOperator: boolean, event: WeicheEvent, record: RoutingRecord): string {
  if (!route.takes(event)) return `it does not take ${event.type} from ${event.source}`;
  const tested = route.test(event);
  if (!tested.matches) return inEnglish(tested.reason);
  if (isOperator) return reasonForOperator(route, event, record);
  if (route.otherwise) return record.matched?.includes(route.name) ? 'no other route took it' : 'another route took it';
  if (route.condition) return `when is true: ${route.condition.text}`;
  return route.isUnconditional ? `it takes ${event.type} from ${event.source}` : 'during: it arrived within a window';
}

/** Where an event would go if the gateway had never seen its booking. Nothing is stored or sent. */
export function routeAsNew(config: Config, sender: Sender, arrived: WeicheEvent): RoutedEvent {
  const rules = new Rules(config.routes, config.sinks, config.operators);
  const [planned] = plan(arrived, unknownBooking(), planContext(sender, rules)).events;
  const { event: fullEvent, deliveries, record } = planned as PlannedEvent;
  const payload = payloadIn(fullEvent);
  const event = withPayload(fullEvent, sender.withoutPersonalData?.(payload) ?? payload);
  const routes = [...config.operators, ...config.routes].map((route) => {
    const isOperator = config.operators.includes(route);
    const matches = record.matched?.includes(route.name) ?? false;
    return {
      route: route.name,
      isOperator,
      matches,
      reason: reasonFor(route, isOperator, fullEvent, record),
      to: route.to,
    };
  });
  const asksForPersonalData = (sink: string) => config.sinks[sink]?.personalData === 'include';
  const sinks = deliveries.map(({ sink }) => ({ sink, event: asksForPersonalData(sink) ? fullEvent : event }));
  return { event, routes, sinks };
}

/** What the gateway would make of a body. */
export function dryRun(config: Config, webhook: Webhook, rides: LocalRides): DryRun {
  const { source, sender } = webhook;
  const { reading } = readBody(sender, webhook);
  if (reading.kind !== 'event') return reading;
  const arrived = buildEvent({ ...reading, source, origin: 'webhook' }, () =>
    rides.lookUp(source, reading.payload.data),
  );
  return { kind: 'event', ...routeAsNew(config, sender, arrived) };
}
