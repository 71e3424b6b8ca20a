import type { Reason } from '../platform/reason.ts';

/** The decision that a sink gets an event, and how. */
export interface PlannedDelivery {
  sink: string;
  eventId: string;
  /** It goes out with the data, state and sequence of this newer event. */
  dataFrom?: string;
  /** It stands in for a `booking.created` that is no longer retained. */
  asCreated?: true;
  overtaken?: true;
  /** No condition holds for it; it is sent because the sink got this booking before. */
  followed?: true;
  replay?: true;
  /** The sink may never have had this booking, so it gets no personal data even if it asks for it. */
  impersonal?: true;
  /** The operator that it is for, where that is not the event's. */
  operator?: string;
}

/**
 * Why Weiche made an event about a booking, or moved the booking.
 * `change`: the sender changed it. `timetable`: a new timetable or stop list, or a rollback.
 * `recovery`: a restore or a lost store has left it unclear who has it.
 */
export const CAUSES = ['change', 'timetable', 'reroute', 'assignment', 'recovery'] as const;
export type Cause = (typeof CAUSES)[number];

/**
 * Why a sink that a route named does not get the event.
 * `overtaken`: it has a newer one. `recorded`: a first reconciliation stored it without sending it.
 * `listed`: a first reconciliation sent one list instead.
 */
export type SkipReason = 'overtaken' | 'recorded' | 'listed';

/** What routing made of an event, kept with it. Empty parts are left out. */
export interface RoutingRecord {
  /** Routes and operators whose conditions held. */
  matched?: string[];
  /** Routes that took it only because they had sent its booking before. */
  followed?: string[];
  /** Routes for this source and type that did not take it; at most the first 50. */
  declined?: string[];
  /** Routes whose condition could not be evaluated, with the reason. */
  failed?: Record<string, Reason>;
  /** Sinks for which it was queued on arrival. */
  sinks?: string[];
  skipped?: Record<string, SkipReason>;
  /** Present if Weiche made the event, for a handover or a changed ride. */
  madeFor?: Cause;
  /** An administrator canceled the booking, to settle a doubt. */
  isByHand?: true;
  /** On the first event of a handover: the operators before and after. They are the same if only sinks changed. */
  handover?: { cause: Cause; from?: string; to?: string };
}
