import * as z from 'zod';
import { isOfBooking } from '../events/event.ts';
import { inEnglish } from '../events/wording/reasons.ts';
import type { Reason } from '../platform/reason.ts';
import { reasonSchema } from '../platform/reason-schema.ts';
import type { Route } from '../routing/route.ts';
import type { Rules } from '../routing/rules.ts';
import type { EventRecord, SinkOutcome } from '../store/events/event-records.ts';
import type { StoredEvent } from '../store/events/stored-event.ts';
import { deliveryOutcome, deliveryOutcomeOf, deliveryState } from './event-summary.ts';

const EXPLANATIONS = {
  quarantined: 'the body could not be read as an event',
  'no-route': 'no route leads to this sink',
  'other-events': 'the routes to this sink take other sources or event types',
  'condition-not-met': "the route's `when` or `during` did not hold",
  'condition-failed': "the route's condition could not be evaluated",
  'taken-by-other-route': 'the route takes only what no other route took',
  'route-added-later': 'the route did not lead here when the event arrived; a replay would send it',
  'other-operator': 'it was for another operator',
  'not-holder': 'the sink did not hold the booking at that time',
  'withdrawn-instead': 'the booking left this sink, which gets a withdrawal instead',
  'created-instead': 'the sink took the booking over, and gets it as a new order instead',
  'only-leaving': 'a withdrawal goes only to the sinks that lose the booking',
  'only-joining': 'this order goes only to the sinks that take the booking over',
  'no-news': 'details of the ride became known, but no time, line or stop changed',
  overtaken: 'a newer event of the booking came first',
  recorded: 'the first reconciliation stored the booking without sending it',
  listed: 'the first reconciliation sent one list in its place',
  dismissed: 'its dead letter was dismissed',
  moved: 'it was moved to another sink',
  dropped: 'it was taken out of the queue',
  refused: 'the sink refused it for good',
  'repeat-refused': 'the sink has the event, but refused it when it was sent again',
  retrying: 'the last attempt failed, and it will be tried again',
  'sink-down': 'the sink is down',
  paused: 'the sink is paused',
  'sink-removed': 'the sink is no longer configured',
  queued: 'it is in the queue',
};

type Code = keyof typeof EXPLANATIONS;

export const explainedOutcome = deliveryOutcome.extend({
  state: z.enum([...deliveryState.options, 'not-sent']),
  why: z
    .object({
      code: z.enum(Object.keys(EXPLANATIONS) as Code[]),
      text: z.string().describe('The code in English.'),
      routes: z.array(z.string()).optional().describe('The routes concerned.'),
      detail: z
        .string()
        .optional()
        .describe("In English: an attempt's error code, a rule, the operator, or the sink moved to."),
      codedDetail: reasonSchema.optional(),
    })
    .optional()
    .describe('Why the sink has not got the event. Absent once it is delivered.'),
});

type Why = NonNullable<z.output<typeof explainedOutcome>['why']>;

interface Circumstances {
  rules: Rules;
  /** The status of each sink that is configured, or has deliveries left. */
  statuses: Map<string, string>;
  /** The withdrawals and the creation that Weiche made along with the event. */
  next: StoredEvent[];
}

function why(code: Code, detail?: Reason, routes?: Route[]): Why {
  return {
    code,
    text: EXPLANATIONS[code],
    routes: routes?.map(({ name }) => name),
    detail: inEnglish(detail),
    codedDetail: detail,
  };
}

/** For a booking's event, where the reason lies in who held the booking and not in a route. */
function whyNotHeld(
  stored: StoredEvent,
  sink: string,
  taking: Route[],
  { rules, next }: Circumstances,
): Why | undefined {
  const { event, madeFor } = stored;
  const instead = stored.handover && next.find(({ sinks }) => sinks?.includes(sink));
  if (event.withdrawn) return why('only-leaving');
  if (madeFor && event.type === 'booking.created') return why('only-joining');
  if (instead) return why(instead.event.withdrawn ? 'withdrawn-instead' : 'created-instead');
  if (madeFor && !(stored.matched || stored.followed || stored.declined || stored.failed)) return why('no-news');

  const operators = taking.filter((route) => rules.of(event.source).operators.includes(route));
  if (operators.length === 0 || operators.some(({ name }) => stored.failed?.[name])) return undefined;
  const hadBooking = ({ name }: Route) => stored.matched?.includes(name) || stored.followed?.includes(name);
  if (operators.some(hadBooking)) return why('not-holder');
  const isAnother = event.operator !== undefined && operators.every(({ name }) => name !== event.operator);
  return isAnother ? why('other-operator', event.operator) : undefined;
}

/** Uses what was recorded when the event arrived. Where that says nothing, today's routes are asked. */
function whyNotSent(stored: StoredEvent, sink: string, circumstances: Circumstances): Why {
  const { event } = stored;
  if (stored.quarantined) return why('quarantined', stored.quarantined);
  const routes = [...circumstances.rules.operators, ...circumstances.rules.routes].filter(({ to }) =>
    to.includes(sink),
  );
  if (routes.length === 0) return why('no-route');
  const taking = routes.filter((route) => route.takes(event));
  if (taking.length > 0) {
    // An operator's own ride list goes to the sinks that the operator names, and through no route.
    if (event.origin === 'gateway' && event.operator) return why('other-operator', event.operator);
    const reason = isOfBooking(event) ? whyNotHeld(stored, sink, taking, circumstances) : undefined;
    if (reason) return reason;
  }
  const failures = new Map(Object.entries(stored.failed ?? {}));
  const failed = routes.filter(({ name }) => failures.has(name));
  if (failed[0]) return why('condition-failed', failures.get(failed[0].name), failed);

  const declined = routes.filter(({ name }) => stored.declined?.includes(name));
  if (declined.length === 0 && taking.length === 0) return why('other-events', undefined, routes);
  const result = (declined[0] ?? taking[0])?.test(stored.event);
  const rule = result?.matches === false && !result.failed ? result.reason : undefined;
  // A replay sends an event of Weiche's making only where it went at first.
  if (declined.length === 0 && stored.madeFor) return why('not-holder');
  if (declined.length === 0) return why(rule ? 'condition-not-met' : 'route-added-later', rule, taking);
  const wasTaken = stored.matched || stored.followed;
  if (wasTaken && declined.every(({ otherwise }) => otherwise)) return why('taken-by-other-route', undefined, declined);
  return why('condition-not-met', rule, declined);
}

function whyUndelivered({ stored, journal }: EventRecord, outcome: SinkOutcome, status?: string): Why {
  const { sink, state, at, firstDeliveredAt } = outcome;
  const last = journal.findLast((entry) => 'sink' in entry && entry.sink === sink);
  const failure = last?.kind === 'attempt' ? last.reason : undefined;
  if (state === 'dead') return why(firstDeliveredAt ? 'repeat-refused' : 'refused', failure);
  if (state === 'waiting') {
    if (status === 'paused') return why('paused', failure);
    if (status === 'removed') return why('sink-removed', failure);
    if (status === 'down') return why('sink-down', failure);
    return why(failure ? 'retrying' : 'queued', failure);
  }
  const onArrival = at === undefined ? stored.skipped?.[sink] : undefined;
  if (onArrival) return why(onArrival);
  if (last?.kind === 'dismissed') return why('dismissed');
  if (last?.kind === 'moved') return why('moved', last.to);
  return why('dropped', last?.kind === 'skipped' ? last.reason : undefined);
}

/** For every configured sink, and any other that had the event: what became of it there, and why. */
export function explainOutcomes(
  record: EventRecord,
  circumstances: Circumstances,
): z.output<typeof explainedOutcome>[] {
  const { statuses } = circumstances;
  const configured = [...statuses].filter(([, status]) => status !== 'removed').map(([sink]) => sink);
  return [...new Set([...configured, ...record.outcomes.map(({ sink }) => sink)])].map((sink) => {
    const outcome = record.outcomes.find((each) => each.sink === sink);
    if (!outcome) return { sink, state: 'not-sent', why: whyNotSent(record.stored, sink, circumstances) };
    const reason = outcome.state === 'delivered' ? undefined : whyUndelivered(record, outcome, statuses.get(sink));
    return { ...deliveryOutcomeOf(outcome), why: reason };
  });
}
