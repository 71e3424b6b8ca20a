import { FEED_WORDS } from './feed-words.ts';
import type { ProblemWordings } from './problems.ts';

const feed = FEED_WORDS.en;
const DOCTOR = 'Check the connection and the credentials with `weiche doctor`.';
const RELOAD = 'Reload Weiche: `systemctl reload weiche`, or send SIGHUP to the process.';
const WAITING = 'Events wait, and nothing is lost.';
const REFUSED = 'New bookings do not arrive.';

export const ENGLISH_PROBLEMS: ProblemWordings = {
  not_running: { title: 'Weiche is not running', meaning: REFUSED, advice: ['Start it with `weiche serve`.'] },
  no_receiver: {
    title: 'No node receives webhooks',
    meaning: REFUSED,
    advice: ['Start one with `weiche serve --role receiver`.'],
  },
  no_worker: { title: 'No node delivers', meaning: WAITING, advice: ['Start one with `weiche serve --role worker`.'] },
  rules_differ: {
    title: 'A node runs other rules',
    meaning: 'Its operators or routes differ from those here, so where a booking goes depends on who handles it.',
    advice: ['Give every node the same configuration.', RELOAD],
  },
  no_secret: {
    title: 'Source has no secret',
    meaning: REFUSED,
    advice: ["Enter the sender's secret as the source's `secret`.", RELOAD],
  },
  api_retrying: {
    title: "RufBusle's API does not answer",
    meaning: 'Weiche keeps trying by itself. Webhooks are handled as usual meanwhile.',
    advice: ['If it lasts, check the connection with `weiche doctor`.'],
  },
  stops_failing: {
    title: 'Stop list is not being updated',
    meaning: 'Known names stay in use. A new or renamed stop may lack its name, or keep the old one.',
    advice: [DOCTOR, 'After a change to the settings or the key, reload Weiche.'],
  },
  bookings_maybe_reopened: {
    title: 'Closed bookings have another state in RufBusle',
    meaning: 'They may have been reopened. Weiche passes that on once a later reconciliation has seen the same.',
    advice: ['If a ride is soon, look it up in RufBusle and tell the operator.'],
    counts: 'Bookings',
  },
  bookings_misplaced: {
    title: 'Bookings are elsewhere than the rules say',
    meaning: 'Changed rules move no booking by themselves, so these are still with their old operator.',
    advice: [
      'Look at the preview and reroute them, in the dashboard or with `weiche reroute --dry-run` and `weiche reroute`.',
      'If a booking is to stay where it is, assign it to its operator by hand.',
    ],
    counts: 'Bookings',
  },
  sink_failing: {
    title: 'Deliveries are failing',
    meaning: 'Weiche keeps trying by itself. Until then the sink does not know the newest state of these bookings.',
    advice: ['See the attempts and their answers with `weiche trace ID`.', DOCTOR],
    counts: 'Deliveries',
  },
  sink_paused: {
    title: 'Sink paused',
    meaning: WAITING,
    advice: ['Once it should get events again, resume it in the dashboard or with `weiche resume SINK`.'],
    counts: 'Waiting events',
  },
  sink_removed: {
    title: 'Deliveries stranded',
    meaning: 'The sink was removed or renamed before all was delivered.',
    advice: ['Move the deliveries with `weiche replay --from-sink SINK --sink NEW`, or dismiss them.'],
    counts: 'Deliveries',
  },
  feed_failing: {
    title: 'Timetable is not being updated',
    meaning: 'A timetable that was published earlier stays available.',
    advice: [DOCTOR, 'After a change to the settings or the key, reload Weiche.', feed.refresh('SINK')],
  },
  feed_rejected: {
    title: 'Timetable rejected',
    meaning: feed.rejected,
    advice: [feed.fix.rejected, feed.refresh('SINK')],
  },
  feed_held: { title: 'Timetable held', meaning: feed.held['loses-trips'], advice: feed.heldAdvice('SINK') },
  feed_expiring: {
    title: 'Timetable expires soon',
    meaning: feed.expiring,
    advice: [feed.fix.expiring, feed.refresh('SINK')],
  },
  feed_expired: {
    title: 'Timetable has expired',
    meaning: feed.expiring,
    advice: [feed.fix.expiring, feed.refresh('SINK')],
  },
};
