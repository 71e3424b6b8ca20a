import type * as z from 'zod';
import type { Operation } from '../../../operation.ts';
import type { confirm } from '../../../operations/confirm.ts';
import type { listEvents, revealEvent, showEvent } from '../../../operations/events.ts';
import type { acceptFeed, compareFeeds, listFeeds, refreshFeed, rollBackFeed } from '../../../operations/feeds.ts';
import type { acknowledgeLoss } from '../../../operations/health.ts';
import type { assign, reroute } from '../../../operations/operators.ts';
import type { overview } from '../../../operations/overview.ts';
import type { listReconciliations, reconcileNow } from '../../../operations/reconciliation.ts';
import type { listActions, listRefusals } from '../../../operations/refusals-and-actions.ts';
import type { dismiss, move, replay } from '../../../operations/replay.ts';
import type { showReport } from '../../../operations/report.ts';
import type { listRides } from '../../../operations/rides.ts';
import type { settle } from '../../../operations/settle.ts';
import type { listDeadLetters, pauseSink, trySink } from '../../../operations/sinks.ts';
import type { trace } from '../../../operations/trace.ts';
import { queryText } from './location.ts';
import { request } from './request.ts';

type Input<Of extends Operation> = z.input<Of['input']>;

/** Puts the input's fields into the path where it names them, and the rest into the query or the body. */
function client<Of extends Operation>(method: Operation['method'], pattern: string) {
  return (input: Input<Of>) => {
    const fields = Object.entries(input).filter(([, value]) => value !== '');
    const given = new Map(fields);
    const path = pattern.replace(/:(\w+)/g, (_, name) => encodeURIComponent(String(given.get(name))));
    const rest = Object.fromEntries(fields.filter(([name]) => !pattern.includes(`:${name}`)));
    type Output = z.output<Of['output']>;
    return method === 'POST' ? request<Output>(path, rest) : request<Output>(path + queryText(rest as never));
  };
}

export const api = {
  overview: client<typeof overview>('GET', 'overview'),
  acknowledgeLoss: client<typeof acknowledgeLoss>('POST', 'store/acknowledge-loss'),
  events: client<typeof listEvents>('GET', 'events'),
  event: client<typeof showEvent>('GET', 'events/:id'),
  reveal: client<typeof revealEvent>('POST', 'events/:id/reveal'),
  trace: client<typeof trace>('GET', 'trace/:id'),
  refusals: client<typeof listRefusals>('GET', 'refusals'),
  actions: client<typeof listActions>('GET', 'actions'),
  deadLetters: client<typeof listDeadLetters>('GET', 'dead-letters'),
  replay: client<typeof replay>('POST', 'replay'),
  dismiss: client<typeof dismiss>('POST', 'dead-letters/dismiss'),
  move: client<typeof move>('POST', 'sinks/:from/move'),
  assign: client<typeof assign>('POST', 'bookings/:booking/assign'),
  settle: client<typeof settle>('POST', 'bookings/:booking/settle'),
  confirm: client<typeof confirm>('POST', 'bookings/:booking/confirm'),
  reroute: client<typeof reroute>('POST', 'reroute'),
  pause: client<typeof pauseSink>('POST', 'sinks/:sink/pause'),
  resume: client<typeof pauseSink>('POST', 'sinks/:sink/resume'),
  trySink: client<typeof trySink>('POST', 'sinks/:sink/try'),
  feeds: client<typeof listFeeds>('GET', 'feeds'),
  feedChanges: client<typeof compareFeeds>('GET', 'feeds/:sink/changes'),
  refreshFeed: client<typeof refreshFeed>('POST', 'feeds/:sink/refresh'),
  acceptFeed: client<typeof acceptFeed>('POST', 'feeds/:sink/accept'),
  rollBackFeed: client<typeof rollBackFeed>('POST', 'feeds/:sink/rollback'),
  reconciliations: client<typeof listReconciliations>('GET', 'reconciliation'),
  reconcile: client<typeof reconcileNow>('POST', 'reconciliation/run'),
  rides: client<typeof listRides>('GET', 'rides'),
  report: client<typeof showReport>('GET', 'reports/:month'),
};

export type ApiOutput<Name extends keyof typeof api> = Awaited<ReturnType<(typeof api)[Name]>>;
export type ApiInput<Name extends keyof typeof api> = Parameters<(typeof api)[Name]>[0];
