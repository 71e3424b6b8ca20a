import * as z from 'zod';
import type { RevisedBooking } from '../../bookings/rerouter.ts';
import { recoveryOf } from '../../bookings/restore-holds.ts';
import { ReplayRun, type Step } from '../../delivery/replay/replay-run.ts';
import { currentSteps, dequeueSteps, storedEventSteps } from '../../delivery/replay/steps.ts';
import { orderingKeyOf } from '../../events/booking.ts';
import type { Services } from '../../gateway/services.ts';
import { UserError } from '../../platform/errors.ts';
import { readSinkStates } from '../../store/outbox/sink-states.ts';
import type { Selection } from '../../store/selection.ts';
import { requireLiveRules, requireSomeBooking } from '../open-booking.ts';
import { type Caller, type Operation, operation } from '../operation.ts';
import { itemsUnder, previewOutput } from '../previews.ts';
import { narrowedBySearch, type ReplayFilter, refuseUnknown, replayFilter, scopeOf } from '../replay-scope.ts';
import { eventFilter } from '../search/filter.ts';

const counts = {
  queued: z.int(),
  skipped: z.int().describe('The sink has a newer state.'),
  dismissed: z.int(),
  withoutPersonalData: z
    .int()
    .optional()
    .describe('Of those queued: the sink asks for personal data, which has expired, was erased or was never kept.'),
};
const report = z.object({
  ...previewOutput,
  ...counts,
  sinks: z.array(z.object({ sink: z.string(), ...counts })),
  recovered: z
    .int()
    .optional()
    .describe('For `current` after a restore: the bookings that are first withdrawn from all other operators.'),
});

export type ReplayReport = z.output<typeof report>;

function countsOf({ queued, skipped, dismissed, withoutPersonalData, recovered, outdated }: ReplayReport) {
  return { queued, skipped, dismissed, withoutPersonalData, recovered, outdated };
}

async function runSteps(
  services: Pick<Services, 'store' | 'settings' | 'committer' | 'rerouter'>,
  streams: AsyncIterable<Step[]>[],
  { dryRun, booking, source }: ReplayFilter,
  caller: Caller,
  selection: Selection,
): Promise<ReplayReport> {
  let reportedAt = Date.now();
  const run = new ReplayRun(services, selection, (done) => {
    if (Date.now() - reportedAt < 1000) return;
    reportedAt = Date.now();
    caller.onProgress?.(`${done} deliveries so far`);
  });
  await run.takeAll(streams);
  // Asked last, since the id of a removed source's booking is found only by its deliveries.
  const isEmpty = run.tallies.length === 0 && !selection.confirmed;
  if (isEmpty && booking !== undefined) await requireSomeBooking(services, { booking, source });
  // Sinks may have gained or lost bookings, which changes how many are misplaced.
  if (!dryRun) await services.rerouter.catchUp();
  const finished = await selection.finish();
  const sinks = run.tallies;
  const total = (count: keyof typeof counts) => sinks.reduce((sum, tally) => sum + (tally[count] ?? 0), 0);
  return {
    ...{ dryRun, ...finished, queued: total('queued'), skipped: total('skipped'), dismissed: total('dismissed') },
    withoutPersonalData: total('withoutPersonalData') || undefined,
    sinks,
  };
}

const RECOVERED = 'recovered';

/**
 * After a restore or a lost store, another operator may hold a booking without the store knowing. Sending it to its
 * own operator must withdraw it there, or both would drive. Each booking concerned has the outcome `RECOVERED`.
 */
async function recover(
  {
    store,
    rules,
    settings,
    rerouter,
    reconciler,
  }: Pick<Services, 'store' | 'rules' | 'settings' | 'rerouter' | 'reconciler'>,
  sources: string[],
  { sink, booking }: { sink?: string; booking?: string },
  selection: Selection,
): Promise<void> {
  const { confirmed, isDryRun } = selection;
  const itemOf = (source: string, subject: string) => `${RECOVERED} ${orderingKeyOf(source, subject)}`;
  const isConcerned = ({ events }: RevisedBooking) => events.some(({ event }) => event.withdrawn || event.recovered);
  const claimFor = ({ source, subject }: RevisedBooking) => selection.claim(itemOf(source, subject), [RECOVERED]);
  for (const source of sources) {
    const { operatorSinks } = rules.of(source);
    if (sink === undefined ? operatorSinks.size === 0 : !operatorSinks.has(sink)) continue;
    const named = confirmed ? itemsUnder(confirmed, itemOf(source, '')) : booking === undefined ? undefined : [booking];
    const revision = await recoveryOf({ store, reconciler }, source);
    let revised = await rerouter.reviseAll(source, revision, { dryRun: true, subjects: named });
    revised = revised.filter(isConcerned);
    if (!isDryRun && revised.length > 0) {
      await requireLiveRules({ store, settings });
      const subjects = revised.map(({ subject }) => subject);
      revised = await rerouter.reviseAll(source, revision, { subjects, claimFor: confirmed && claimFor });
    }
    for (const { subject } of revised) selection.note(itemOf(source, subject), '', [RECOVERED]);
  }
}

export const replay = operation({
  method: 'POST',
  path: '/replay',
  summary: "Send again: dead letters, stored events through today's routes, or upcoming bookings as they now stand",
  input: replayFilter.extend({
    dead: z.boolean().default(false).describe('Take dead letters, each to its own sink.'),
    current: z.boolean().default(false).describe("Take every upcoming booking's present state."),
    ...eventFilter.pick({ search: true, state: true }).shape,
  }),
  output: report,
  needsRides: true,
  counts: countsOf,
  async run(services, input, caller, selection) {
    const { dead, current, event, booking, source, sink, since, until, type, search, state } = input;
    const isGiven = (...fields: unknown[]) => fields.some((field) => field !== undefined);
    const [sinks, allSources] = [Object.keys(services.settings.sinks), Object.keys(services.settings.sources)];
    refuseUnknown('sink', sink, sinks);
    if (current && (dead || isGiven(event, since, until, type, search, state))) {
      throw new UserError('`current` can be narrowed only by sink, source and booking.', 2);
    }
    if (dead && isGiven(search, state)) throw new UserError('`dead` goes with neither `search` nor `state`.', 2);
    if (!dead && !current && !isGiven(event, booking, since, until, search, state)) {
      throw new UserError('Say what to send again: --dead, --event, --booking, --since, --until or --current.', 2);
    }
    let scope = await scopeOf(services, input, selection);
    const run = (...streams: AsyncIterable<Step[]>[]) => runSteps(services, streams, input, caller, selection);
    if (dead) {
      return run(...sinks.filter(scope.wants).map((from) => dequeueSteps(scope, { from, kinds: ['dead'], to: from })));
    }
    if (current) {
      const sources = scope.filter.source ? [scope.filter.source] : allSources;
      await recover(services, sources, { sink, booking: scope.filter.booking }, selection);
      return { ...(await run(currentSteps(scope, sources))), recovered: selection.outcomes.get(RECOVERED) ?? 0 };
    }
    if (isGiven(search, state) && !selection.confirmed) {
      scope = await narrowedBySearch(scope, allSources, { search, state, source, sink, type, since, until });
    }
    return run(storedEventSteps(scope));
  },
});

export const dismiss = operation({
  method: 'POST',
  path: '/dead-letters/dismiss',
  summary: 'Give dead letters up for good',
  input: replayFilter,
  output: report,
  counts: countsOf,
  async run(services, input, caller, selection) {
    const known = [...(await readSinkStates(services.store)).keys()];
    refuseUnknown('sink', input.sink, [...new Set([...Object.keys(services.settings.sinks), ...known])]);
    const scope = await scopeOf(services, input, selection);
    const sinks = input.sink ? [input.sink] : known;
    const streams = sinks.map((from) => dequeueSteps(scope, { from, kinds: ['dead'], to: undefined }));
    return runSteps(services, streams, input, caller, selection);
  },
});

export const move = operation({
  method: 'POST',
  path: '/sinks/:from/move',
  summary: "Hand a removed or renamed sink's waiting and dead deliveries to another, or dismiss them",
  input: replayFilter.extend({
    from: z.string().describe('The sink that is no longer configured.'),
    sink: z.string().optional().describe('The sink that takes them.'),
    dismiss: z.boolean().default(false).describe('Give them up, in place of naming a sink.'),
  }),
  output: report,
  counts: countsOf,
  async run(services, input, caller, selection) {
    const { from, sink: to } = input;
    const sinks = Object.keys(services.settings.sinks);
    if (sinks.includes(from))
      throw new UserError(`The sink "${from}" is still configured, and sends its own deliveries.`, 2);
    const removed = [...(await readSinkStates(services.store)).keys()].filter((name) => !sinks.includes(name));
    refuseUnknown('removed sink', from, removed);
    refuseUnknown('sink', to, sinks);
    if ((to === undefined) !== input.dismiss)
      throw new UserError('Either name the sink that takes them, or dismiss them.', 2);
    const scope = await scopeOf(services, input, selection);
    const steps = dequeueSteps(scope, { from, kinds: ['dead', 'parked', 'outbox'], to });
    return runSteps(services, [steps], input, caller, selection);
  },
});

export const replayOperations: Operation[] = [replay, dismiss, move];
