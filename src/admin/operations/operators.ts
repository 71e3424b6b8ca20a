import { hash } from 'node:crypto';
import * as z from 'zod';
import type { RevisedBooking } from '../../bookings/rerouter.ts';
import { orderingKeyOf } from '../../events/booking.ts';
import { rideSchema, type WeicheEvent } from '../../events/event.ts';
import { comingUntil, startOf } from '../../events/ride.ts';
import { ReasonError } from '../../events/wording/reason-error.ts';
import { coded } from '../../events/wording/reasons.ts';
import { UserError } from '../../platform/errors.ts';
import { valueAt } from '../../platform/json.ts';
import { unknownName } from '../../platform/suggestions.ts';
import { operatorOf } from '../../routing/holders.ts';
import type { RevisionPlan } from '../../routing/plan-revision.ts';
import { referenceOf } from '../../store/events/tags.ts';
import { assignableOperators } from '../booking-status.ts';
import { instant, isoOf, word } from '../fields.ts';
import { bookingName, requireLiveRules, requireOpenBooking, requireTimetables } from '../open-booking.ts';
import { operation } from '../operation.ts';
import { itemsUnder, previewInput, previewOutput } from '../previews.ts';

const sinksTold = z.object({
  withdrawn: z.array(z.string()).describe('The sinks that get a withdrawal.'),
  created: z.array(z.string()).describe('The sinks that get it as a new order.'),
  changed: z.array(z.string()).describe('The sinks that keep it, and hear of the new operator or ride.'),
});

export type SinksTold = z.output<typeof sinksTold>;

function sinksToldBy(plan: RevisionPlan | undefined): SinksTold {
  const sinksOf = (type: string) =>
    (plan?.events ?? []).filter(({ event }) => event.type === type).flatMap(({ record }) => record.sinks ?? []);
  return {
    withdrawn: sinksOf('booking.canceled'),
    created: sinksOf('booking.created'),
    changed: sinksOf('booking.changed'),
  };
}

const operatorChange = {
  source: z.string(),
  subject: z.string(),
  from: z.string().optional().describe('The operator before. Absent if it had none.'),
  to: z.string().optional().describe('The operator afterwards. Absent if it has none.'),
  sinks: sinksTold,
};

export const assign = operation({
  method: 'POST',
  path: '/bookings/:booking/assign',
  summary: 'Give an open booking to an operator by hand, or hand it back to the rules',
  input: bookingName.extend({
    operator: word.optional().describe('It keeps the booking, whatever the rules say, until `auto` ends that.'),
    auto: z.boolean().default(false).describe('In place of `operator`: let the rules decide again.'),
  }),
  output: z.object({ ...operatorChange, isAssignedByHand: z.boolean() }),
  needsRides: true,
  async run({ store, settings, rules, intake, feeds }, { operator, auto, ...name }) {
    if ((operator === undefined) !== auto) throw new UserError('Either name an operator, or give --auto.', 2);
    const { source, subject, booking } = await requireOpenBooking({ store, settings }, name);
    const choices = assignableOperators(rules, source);
    if (choices.length === 0)
      throw new UserError(`The configuration has no operators for the bookings of ${source}.`, 2);
    if (operator !== undefined && !choices.includes(operator)) {
      throw unknownName(`operator for ${source} named`, operator, choices);
    }
    await requireLiveRules({ store, settings });
    await requireTimetables({ settings, feeds });
    const plan = await intake.revise(source, subject, { cause: 'assignment', operator });
    // Without a plan, it was either there already or has been closed this very moment.
    const after =
      plan?.booking ?? (await requireOpenBooking({ store, settings }, { booking: subject, source })).booking;
    return {
      source,
      subject,
      from: plan?.move ? plan.move.from : operatorOf(booking, source, rules),
      to: operatorOf(after, source, rules),
      sinks: sinksToldBy(plan),
      isAssignedByHand: after.isAssignedByHand === true,
    };
  },
});

const reroutedBooking = z.object({
  ...operatorChange,
  reference: z.string().optional(),
  startsAt: instant.optional().describe('The pickup, the departure or the appointment.'),
  rideDate: z.string().optional(),
  ride: rideSchema.optional().describe('A stop whose name is not known has its id here.'),
  isRideChanged: z.boolean().describe('The timetable has another time, line or stop than the sinks were told.'),
});

export type ReroutedBooking = z.output<typeof reroutedBooking>;

function textAt({ data }: WeicheEvent, field: string): string | undefined {
  const value = valueAt(data, field);
  return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
}

function describeRerouted(revised: RevisedBooking & { facts: WeicheEvent }): ReroutedBooking {
  const { source, subject, booking, move, facts } = revised;
  const stopIds = { boardingStop: textAt(facts, 'boardingStopId'), alightingStop: textAt(facts, 'alightingStopId') };
  return {
    source,
    subject,
    from: move ? move.from : booking.operator,
    to: booking.operator,
    sinks: sinksToldBy(revised),
    reference: referenceOf(facts),
    startsAt: isoOf(startOf(facts)),
    rideDate: textAt(facts, 'rideDate'),
    ride: { ...stopIds, ...facts.ride },
    isRideChanged: revised.oldRide !== undefined,
  };
}

/** What a preview showed of a booking's move. If it would now be another, the booking is left alone. */
function detailOf({ from, to, sinks, startsAt, isRideChanged }: ReroutedBooking): string {
  return hash('sha1', JSON.stringify([from, to, sinks, startsAt, isRideChanged]), 'base64url');
}

/** The outcome of a rerouted booking is its row in the result, with the time by which the rows are sorted. */
type Row = [time: number, booking: ReroutedBooking];

function itemFor(revised: RevisedBooking) {
  const { source, subject, facts } = revised;
  if (!facts) return undefined;
  const row: Row = [startOf(facts) ?? comingUntil(facts), describeRerouted({ ...revised, facts })];
  return { item: orderingKeyOf(source, subject), detail: detailOf(row[1]), outcomes: [JSON.stringify(row)] };
}

export const reroute = operation({
  method: 'POST',
  path: '/reroute',
  summary: "Bring the coming bookings in line with today's rules",
  input: z.strictObject({ source: word.optional().describe('Only from this source.'), ...previewInput }),
  output: z.object({
    ...previewOutput,
    bookings: z.array(reroutedBooking).describe('Those that moved or were corrected, the soonest first.'),
  }),
  needsRides: true,
  counts: ({ bookings, outdated }) => ({ rerouted: bookings.length, outdated }),
  async run({ store, settings, rerouter, feeds }, { source: only, dryRun }, _caller, selection) {
    const sources = Object.keys(settings.sources);
    const { confirmed } = selection;
    if (only !== undefined && !sources.includes(only)) throw unknownName('source', only, sources);
    if (confirmed?.isDone === false && confirmed.rulesVersion !== settings.rulesVersion) {
      throw new ReasonError(coded('preview_of_other_rules'));
    }
    if (!dryRun) await requireLiveRules({ store, settings });
    await requireTimetables({ settings, feeds });

    const claimFor = (revised: RevisedBooking) => {
      const found = itemFor(revised);
      const isAsPreviewed = found && confirmed?.items.get(found.item) === found.detail;
      return isAsPreviewed ? selection.claim(found.item, found.outcomes) : undefined;
    };
    for (const source of only ? [only] : sources) {
      const options = confirmed ? { subjects: itemsUnder(confirmed, orderingKeyOf(source, '')), claimFor } : { dryRun };
      for (const revised of await rerouter.reviseAll(source, { cause: 'reroute' }, options)) {
        const found = itemFor(revised);
        if (found) selection.note(found.item, found.detail, found.outcomes);
      }
    }
    const report = await selection.finish();
    const rows = [...selection.outcomes.keys()].map((row) => JSON.parse(row) as Row);
    return { dryRun, ...report, bookings: rows.sort(([one], [other]) => one - other).map(([, booking]) => booking) };
  },
});
