import { kindNamedBy } from '../../../../../events/event-types.ts';
import type { Overview } from '../../../../operations/overview.ts';
import { href } from '../../state/location.ts';

export type Problem = Overview['problems'][number];

/** The view in which a problem can be looked into. */
export function problemLink({ code, name, ids }: Problem): string {
  if (code === 'bookings_misplaced') return href('reroute');
  if (ids?.[0] && ['booking_unassigned', 'booking_in_doubt', 'booking_unconfirmed'].includes(code))
    return href('trace', { id: ids[0], source: name });
  if (code === 'dead_letters') return href('dead-letters', { sink: name });
  if (code.startsWith('feed_')) return href('feeds');
  if (kindNamedBy(code) === 'sink') return href('sinks', { name });
  const links: Partial<Record<Problem['code'], string>> = {
    quarantined: href('refused', { source: name }),
    signatures_failing: href('refused', { source: name }),
    no_secret: href('refused', { source: name }),
    condition_failed: href('events', { state: 'condition-failed' }),
    booking_unrouted: href('events', { state: 'unrouted' }),
    source_silent: href('events', { source: name }),
    reconciliation_failing: href('reconciliation'),
    webhooks_missing: href('reconciliation'),
    bookings_unreadable: href('reconciliation'),
    bookings_maybe_reopened: href('reconciliation'),
    api_retrying: href('reconciliation'),
    api_deprecated: href('reconciliation'),
  };
  return links[code] ?? href('system');
}
