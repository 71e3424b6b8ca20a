import type { Reason } from '../platform/reason.ts';
import type { Confirmation } from './confirmation.ts';
import type { BookingState, Ride } from './event.ts';
import type { AlarmKind } from './event-types.ts';

// The `data` of Weiche's own events. Dates are YYYY-MM-DD, instants ISO 8601 in UTC. A field `codedX` gives
// the English text in `x` as a code with parameters. It is absent in events that version 0.1.0 stored.

export interface FeedCounts {
  stops: number;
  routes: number;
  trips: number;
  stopTimes: number;
}

/** `ids` holds the first few; `count` counts all. */
export interface IdList {
  count: number;
  ids: string[];
  /** What people call each of `ids`. Absent in events that version 0.1.0 stored. */
  names?: string[];
}

export type ChangeLists = Record<'added' | 'removed' | 'changed', IdList>;

/** An optional list is absent where it cannot be told, as for a feed too large for the ride index. */
export interface FeedChanges {
  routes: ChangeLists;
  stops: ChangeLists;
  trips: ChangeLists;
  /** The zones and location groups of GTFS-Flex. */
  areas?: ChangeLists;
  /** The members of location groups, as `<group>/<stop>`. */
  areaStops?: ChangeLists;
  files?: ChangeLists;
}

export interface FeedPublishedData {
  feed: string;
  version: string;
  /** Absent where the feed is not served. */
  url?: string;
  validFrom?: string;
  validUntil?: string;
  counts: FeedCounts;
  warnings: string[];
  codedWarnings?: Reason[];
  /** Against the version published before; absent for the first. */
  changes?: FeedChanges;
  rollback?: true;
}

export interface FeedHeldData {
  feed: string;
  version: string;
  cause: 'starts-in-future' | 'loses-trips';
  reason: string;
  codedReason?: Reason;
  /** The instant at which it is published by itself. */
  until: string;
  counts: FeedCounts;
}

export interface FeedRejectedData {
  feed: string;
  reason: string;
  codedReason?: Reason;
}

export interface FeedExpiringData {
  feed: string;
  version: string;
  validUntil: string;
  daysLeft: number;
}

export interface ListedBooking {
  id: string;
  seats: number;
  wheelchairUsers: number;
  boardingStopId?: string;
  alightingStopId?: string;
  transportMode?: string;
  ride?: Ride;
  /** Who holds it. */
  operator?: string;
  /** Absent while it is open. */
  state?: Exclude<BookingState, 'open'>;
  /** It has left the API, or its trip has left the timetable. */
  inDoubt?: true;
}

export interface ListedTrip {
  /** In a list over several sources, such as an operator's. */
  source?: string;
  date: string;
  tripId?: string;
  line?: string;
  seats: number;
  wheelchairUsers: number;
  /** In the order of boarding. */
  bookings: ListedBooking[];
}

/** Whether a list was checked against the sender's API just before. */
export type ListReconciliation = 'fresh' | 'failed' | 'off';

export interface RidesListedData {
  /** `first-run`: what the first reconciliation found, sent in place of a mail for each booking. */
  occasion: 'scheduled' | 'first-run';
  /** After a lost store, for an operator's sink: the rides that are not on this list are withdrawn from it. */
  recovered?: true;
  from: string;
  until: string;
  reconciliation: ListReconciliation;
  /** In an operator's list: each of its sources. `reconciliation` is then the worst of these. */
  sources?: Record<string, ListReconciliation>;
  /** In a part of a list: the id of the whole list's event, this part's number from 1, and how many there are. */
  listId?: string;
  part?: number;
  parts?: number;
  /** Of the whole list, also in a part. */
  totals: { bookings: number; seats: number; wheelchairUsers: number };
  /** By date and time. */
  trips: ListedTrip[];
}

/** A booking that an alarm is about. */
export interface AlarmRide {
  id: string;
  /** `fallback`: it is with the operator without a condition, because another's could not be evaluated. */
  cause:
    | 'no-operator'
    | 'fallback'
    | 'not-in-api'
    | 'not-in-timetable'
    | 'declined'
    | `unconfirmed-${Confirmation['of']}`;
  /** The service day. */
  date?: string;
  /** When the passenger is picked up, or the appointment begins. */
  start?: string;
  line?: string;
  /** Who has the booking; for `booking_unconfirmed`, who has declined or not answered. */
  operator?: string;
}

/** For `gateway.<alarm>` and, with `clearedAt`, for its all-clear. It holds no personal data. */
export interface AlarmData {
  alarm: AlarmKind;
  /** The same in an alarm and its all-clear. */
  incident: string;
  since: string;
  /** The alarm is sent again, because further bookings have come under it. These are the first in `ids`. */
  updatedAt?: string;
  clearedAt?: string;
  sink?: string;
  source?: string;
  route?: string;
  /** How many deliveries, bodies, bookings or requests it concerns; for the store, the percentage in use. */
  count?: number;
  /** In English, with error codes. */
  reason?: string;
  codedReason?: Reason;
  /** The first few events or bookings concerned. */
  ids?: string[];
  /** For `booking_unassigned`, `booking_in_doubt` and `booking_unconfirmed`: the bookings in `ids`. */
  rides?: AlarmRide[];
  /** For `webhooks_missing`: the sender's own list, in English. */
  likelyCauses?: string[];
}
