import type { AlarmWordings } from './alarms.ts';

export const ENGLISH_ALARMS: AlarmWordings = {
  sink_down: {
    title: 'Sink is down',
    meaning:
      'Weiche cannot deliver to this sink. Nothing is lost: its events wait and will follow. Until then it hears of no new bookings or cancellations; a timetable stays at its last version.',
    advice: [
      'Meanwhile, look up the coming rides in the dashboard or with `weiche rides`.',
      'Check the connection and the credentials with `weiche doctor`. After a change to them, reload Weiche.',
    ],
    cleared: 'Sink is back',
    afterwards: 'Weiche is delivering again, and sends the waiting events by itself, unless the sink was removed.',
    counts: 'Waiting events',
  },
  backlog_old: {
    title: 'Events are piling up',
    meaning: 'Events for this sink have been waiting unusually long. Its view of the bookings may be out of date.',
    advice: [
      'See with `weiche status` whether the sink is down, paused or throttled.',
      'If it is paused, continue with `weiche resume SINK`.',
      'If it was removed or renamed, move its events with `weiche replay --from-sink SINK --sink NEW`.',
    ],
    cleared: 'Backlog cleared',
    afterwards: 'No event for this sink is overdue any more.',
    counts: 'Waiting events',
  },
  dead_letters: {
    title: 'Undeliverable events',
    meaning:
      'The sink refused some events for good, or they could not be formatted. They are kept as dead letters, but are not sent again by themselves.',
    advice: [
      'Look up the reason with `weiche trace ID`; `weiche events --state dead` lists them all.',
      'Pass urgent rides on by hand.',
      'Fix the cause, then send them again with `weiche replay --dead --sink SINK`.',
      'Or dismiss them with `weiche replay --dead --dismiss --sink SINK`.',
    ],
    cleared: 'No undeliverable events left',
    afterwards: 'The dead letters were replayed or dismissed.',
    counts: 'Dead letters',
  },
  quarantined: {
    title: 'Unreadable webhooks',
    meaning:
      'Webhooks arrived that were correctly signed but could not be read. Weiche quarantined them and passed nothing on. There may be bookings among them.',
    advice: [
      "Look up the cause with `weiche events --state quarantined`, and check in the sender's system what they were about.",
      'Ask the sender whether its format has changed.',
    ],
    cleared: 'No more unreadable webhooks',
    afterwards: 'Nothing unreadable has arrived lately. What is in quarantine is not passed on afterwards.',
    counts: 'Webhooks',
  },
  condition_failed: {
    title: "A route's condition fails",
    meaning: "A route's condition (when) could not be evaluated. That route did not deliver the events concerned.",
    advice: [
      'Look up the error with `weiche trace ID`, and correct the condition.',
      'Send the events concerned with `weiche replay --event ID`.',
    ],
    cleared: 'The condition no longer fails',
    afterwards:
      'The error has not recurred lately. Events that were skipped can be sent with `weiche replay --event ID`.',
    counts: 'Events',
  },
  booking_unrouted: {
    title: 'Booking reached nobody',
    meaning: 'No route took at least one booking. It is stored, but nobody has heard of it.',
    advice: [
      'Look up the booking with `weiche trace ID`, and pass it on by hand; `weiche events --state unrouted` lists all.',
      'Add a route, for example with `otherwise: true`, and send each booking with `weiche replay --event ID`.',
    ],
    cleared: 'No more bookings without a route',
    afterwards: 'No booking has been left without a route lately. Please check that the earlier ones were passed on.',
    counts: 'Bookings',
  },
  booking_unassigned: {
    title: 'Booking without a sure operator',
    meaning:
      "For at least one coming booking, Weiche cannot tell who drives it. Either no operator's condition matches, and none has it. Or a condition could not be evaluated, usually because the timetable lacks the trip; it then goes to the operator without a condition, if there is one, and is handed over once the answer is known.",
    advice: [
      'Give an urgent ride to an operator with `weiche assign ID OPERATOR`.',
      'See with `weiche trace ID` why the rules have no answer.',
      'If the rules are at fault, correct them and reload. Then look at `weiche reroute --dry-run`, and run `weiche reroute`.',
    ],
    cleared: 'No coming booking lacks an operator',
    afterwards: 'Each of these bookings has got its operator or has ended, or its time has passed.',
    counts: 'Bookings',
  },
  booking_in_doubt: {
    title: 'Booking in doubt',
    meaning:
      "At least one coming booking was not canceled, but RufBusle's API no longer lists it, or its trip has left the timetable. It stays open, and whoever has it will drive unless someone decides otherwise.",
    advice: [
      'Look the booking up in RufBusle, or ask the passenger.',
      'If the ride takes place, say so with `weiche settle ID --keep`.',
      'If it does not, `weiche settle ID --cancel` sends a cancellation to those who have it.',
    ],
    cleared: 'No coming booking is in doubt',
    afterwards: 'Each of these bookings was settled, is back or has ended, or its time has passed.',
    counts: 'Bookings',
  },
  booking_unconfirmed: {
    title: 'Not confirmed by the operator',
    meaning:
      'An operator has declined a ride, or has not confirmed a booking, a change or a cancellation in time. A passenger may not be picked up, or a vehicle may set out for nothing. Weiche moves no ride by itself.',
    advice: [
      'Ask the operator.',
      'If it will not drive, give the ride to another with `weiche assign ID OPERATOR`.',
      'If it confirms by phone, enter that in the dashboard or with `weiche confirm ID`.',
    ],
    cleared: 'No confirmation is overdue',
    afterwards: 'Each of these bookings was confirmed, was handed over or has ended, or its time has passed.',
    counts: 'Unconfirmed or declined',
  },
  signatures_failing: {
    title: 'Webhooks are being refused',
    meaning:
      "No webhook of this source passes the signature check. The secret was probably changed on the sender's side. The sender retries only for a limited time.",
    advice: [
      "Enter the sender's current secret as the source's `secret`, and reload Weiche.",
      "Check the server's clock: it may be off by five minutes at most.",
      "Check in the sender's system that the endpoint is still active.",
    ],
    cleared: 'Webhooks are accepted again',
    afterwards:
      'Signatures match again. Reconciliation fetches what was missed, where it is set up. Otherwise have the sender send it again, as from its dashboard.',
    counts: 'Refused',
  },
  source_silent: {
    title: 'Source is silent',
    meaning:
      'This source has sent no webhook for unusually long during its operating hours. Either nothing has happened there, or its webhooks do not reach Weiche.',
    advice: [
      "Check in the sender's system whether it had anything to send and the endpoint is active.",
      'Check that Weiche can be reached from the internet and that its certificate is valid.',
    ],
    cleared: 'Source is sending again',
    afterwards: 'Webhooks of this source are arriving again.',
    counts: 'Count',
  },
  reconciliation_failing: {
    title: 'Reconciliation is failing',
    meaning:
      "Weiche cannot compare its bookings with RufBusle's. Webhooks are still handled, but missed or changed bookings go unnoticed for now.",
    advice: [
      'Check the API key and the connection with `weiche doctor`.',
      'After a change to the key or the settings, reload Weiche.',
      'Then run `weiche reconcile SOURCE`.',
    ],
    cleared: 'Reconciliation works again',
    afterwards: 'Reconciliation with RufBusle has succeeded again. What it finds is passed on as usual.',
    counts: 'Failed runs',
  },
  webhooks_missing: {
    title: 'Webhooks are missing',
    meaning:
      'Reconciliation found bookings for which RufBusle delivered no webhook. Weiche has passed them on. Until this is fixed, bookings arrive only with the next reconciliation, which may be too late for rides at short notice.',
    advice: [
      'In RufBusle\'s Stadt-Admin, under "Schnittstellen", look up the state and the last error of the endpoint.',
      'Meanwhile, check rides at short notice in RufBusle itself.',
    ],
    cleared: 'Webhooks are arriving again',
    afterwards: 'RufBusle is delivering again. Bookings arrive without delay.',
    counts: 'Bookings',
  },
  api_deprecated: {
    title: "RufBusle's API is deprecated",
    meaning:
      'RufBusle has marked the API that Weiche uses as deprecated. It still works; once it is switched off, reconciliation and fetching the timetable will fail.',
    advice: [
      'Ask RufBusle when it will be switched off.',
      'Update Weiche before then, and check with `weiche doctor`.',
    ],
    cleared: "RufBusle's API is no longer deprecated",
    afterwards: 'RufBusle no longer marks the API in use as deprecated.',
    counts: 'Count',
  },
  store_nearly_full: {
    title: 'Store is nearly full',
    meaning:
      "Weiche's store is running out of memory. Dropping the contents of delivered events no longer makes enough room. From 90 % on, new bookings are refused; changes and cancellations a little later.",
    advice: [
      'See with `weiche status` whether events are piling up for a sink.',
      'Get those events delivered or dismissed, or give Redis more memory (`redis.memory`).',
    ],
    cleared: 'Store has room again',
    afterwards: 'The store has enough free memory again.',
    counts: 'In use',
  },
  store_lost: {
    title: 'The store was lost',
    meaning:
      'Redis was empty, or had gone back to an older state. Weiche went on with what was left. Events that had not been delivered may be gone, and so may assignments by hand.',
    advice: [
      'Run `weiche reconcile`, check the coming rides with `weiche rides`, and repeat the assignments by hand.',
      'Then end this warning in the dashboard, or with `weiche status --acknowledge-loss`.',
    ],
    cleared: 'The loss of the store is no longer reported',
    afterwards: 'Someone has acknowledged it, or a week has passed. What was lost has not come back.',
    counts: 'Count',
  },
  recipient_refused: {
    title: 'Mail recipient is refused',
    meaning: "The mail server refuses at least one of this sink's addresses. The others get the mails; it gets none.",
    advice: [
      'See the address with `weiche status`, and pass on by hand what it has missed.',
      'Have the mailbox repaired, or correct the address and reload Weiche.',
    ],
    cleared: 'No mail recipient is refused',
    afterwards: 'A mail has reached the address, or it was removed. The mails that it missed are not sent again.',
    counts: 'Recipients',
  },
  feed_without_trips: {
    title: 'No trips on a day with bookings',
    meaning:
      'The published timetable has no trip on a day for which bookings are open. Journey planners show nothing then, and these bookings may lack their line and time.',
    advice: [
      'Provide a timetable for that day at the source; `weiche feed refresh SINK` fetches it at once.',
      'If there is no service on that day, have the bookings canceled.',
    ],
    cleared: 'Trips run on the days with bookings',
    afterwards: 'The timetable covers the day now, or its bookings have ended, or it has passed.',
    counts: 'Count',
  },
  job_overdue: {
    title: 'Scheduled job is overdue',
    meaning: 'A reconciliation, a ride list, the fetch of a timetable or other background work is long past its time.',
    advice: [
      'Look for its error in the log, and check the connections with `weiche doctor`.',
      'If a ride list is missing, get it with `weiche rides`.',
      'If nothing else helps, restart Weiche.',
    ],
    cleared: 'No job is overdue',
    afterwards: 'The work has been done, or is no longer due.',
    counts: 'Jobs',
  },
  reload_needed: {
    title: 'Changed configuration is not in force',
    meaning: 'Files on disk differ from what a node has loaded. It still runs on the old settings and keys.',
    advice: [
      'Try the files with `weiche check`.',
      'Reload Weiche: `systemctl reload weiche`, or send SIGHUP to the process. The files of `redis.tls` need a restart.',
    ],
    cleared: 'The configuration on disk is in force',
    afterwards: 'Weiche was reloaded, or the files are as before.',
    counts: 'Count',
  },
  bookings_unreadable: {
    title: 'Reconciliation cannot read some bookings',
    meaning: "RufBusle's API lists them in an unknown form or status. Nobody is told of them or of their changes.",
    advice: [
      'Look the bookings up in RufBusle.',
      'Set `api.bookings` as `weiche doctor` advises, reload Weiche, and run `weiche reconcile SOURCE`.',
    ],
    counts: 'Bookings',
    cleared: 'Reconciliation reads all bookings',
    afterwards: 'They can be read now, or the API no longer lists them.',
  },
};
