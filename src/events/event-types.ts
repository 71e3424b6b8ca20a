/** Stands in `source` for Weiche's own events that concern no source. */
export const GATEWAY_SOURCE = 'gateway';

/** Booking ids of made-up samples start with this. */
export const TEST_PREFIX = 'test_';

const OTHER_SPELLINGS = new Map([
  ['booking.cancelled', 'booking.canceled'],
  ['booking.no_show', 'booking.noshow'],
]);

/** There is one vocabulary, in RufBusle's spelling. */
export function canonicalType(type: string): string {
  return OTHER_SPELLINGS.get(type) ?? type;
}

export const FEED_EVENT_TYPES = ['feed.published', 'feed.held', 'feed.rejected', 'feed.expiring'] as const;

/** Each is raised as `gateway.<kind>` and cleared as `gateway.<kind>_cleared`. */
export const ALARM_KINDS = [
  'sink_down',
  'backlog_old',
  'dead_letters',
  'quarantined',
  'condition_failed',
  'booking_unrouted',
  'booking_unassigned',
  'booking_in_doubt',
  'booking_unconfirmed',
  'signatures_failing',
  'source_silent',
  'reconciliation_failing',
  'webhooks_missing',
  'api_deprecated',
  'store_nearly_full',
  'store_lost',
  'recipient_refused',
  'feed_without_trips',
  'job_overdue',
  'reload_needed',
  'bookings_unreadable',
] as const;

export type AlarmKind = (typeof ALARM_KINDS)[number];

/** The problems that raise no alarm of the same name. */
export const STATUS_ONLY_CODES = [
  'not_running',
  'no_receiver',
  'no_worker',
  'rules_differ',
  'no_secret',
  'api_retrying',
  'stops_failing',
  'bookings_maybe_reopened',
  'bookings_misplaced',
  'sink_failing',
  'sink_paused',
  'sink_removed',
  'feed_failing',
  'feed_rejected',
  'feed_held',
  'feed_expiring',
  'feed_expired',
] as const;

export type StatusOnlyCode = (typeof STATUS_ONLY_CODES)[number];
export type ProblemCode = AlarmKind | StatusOnlyCode;

/** What a problem's `name` is the name of. A source, a route and a sink may all have the same one. */
export function kindNamedBy(code: ProblemCode): 'source' | 'route' | 'sink' {
  if (code === 'condition_failed') return 'route';
  return /^(sink|feed|recipient|backlog|dead)_/.test(code) ? 'sink' : 'source';
}

/** The types with `origin: gateway`. A route takes them only if its `events` names them. */
export const GATEWAY_EVENT_TYPES: readonly string[] = [
  ...FEED_EVENT_TYPES,
  'rides.listed',
  ...ALARM_KINDS.flatMap((kind) => [`gateway.${kind}`, `gateway.${kind}_cleared`]),
];
