import { hasRides } from '../../intake/sources/registry.ts';
import type { Path, Report } from '../../platform/config-issue.ts';
import { isBase64Secret } from '../../platform/standard-webhooks.ts';
import type { EventKind } from '../../routing/conditions/event-kinds.ts';
import { ownSinks } from '../../routing/confirmations.ts';
import type { Route } from '../../routing/route.ts';
import type { Located } from './check-splits.ts';
import type { PartialConfig } from './partial-config.ts';
import type { Settings } from './schema.ts';

const MIN_TOKEN_LENGTH = 16;

type Warn = (path: Path, message: string) => void;
type LocatedRoute = PartialConfig['routes'][number] & { route: Route };

function warnOfLostCancellations(located: readonly Located[], sources: string[], warn: Warn): void {
  const taking = (source: string, type: string, sink: string) =>
    located.find(({ route }) => route.to.includes(sink) && route.takes({ source, type, origin: 'webhook' }));
  for (const sink of new Set(located.flatMap(({ route }) => route.to))) {
    for (const source of sources) {
      const creating = taking(source, 'booking.created', sink);
      if (creating && !taking(source, 'booking.canceled', sink))
        warn(
          [...creating.path, 'events'],
          `the sink "${sink}" gets booking.created from "${source}" but never booking.canceled, so it keeps canceled bookings`,
        );
    }
  }
}

function warnOfLostChanges(located: readonly Located[], kinds: readonly EventKind[], warn: Warn): void {
  const changes = kinds.filter(({ type }) => type === 'booking.changed' || type === 'booking.rescheduled');
  const reaches = (sink: string, kind: EventKind) =>
    located.some(({ route }) => route.to.includes(sink) && route.takes(kind));
  const warned = new Set<string>();
  for (const { route, path } of located) {
    for (const change of changes.filter(({ source }) =>
      route.takes({ source, type: 'booking.created', origin: 'webhook' }),
    )) {
      // Appointments change only by being rescheduled; their `booking.changed` just names a new operator.
      if (change.type === 'booking.changed' && !('rideDate' in (change.fields.data ?? {}))) continue;
      for (const sink of route.to.filter((each) => !warned.has(each) && !reaches(each, change))) {
        warned.add(sink);
        // Such a sink has been warned of already, for its cancellations.
        if (!reaches(sink, { ...change, type: 'booking.canceled' })) continue;
        const message = `the sink "${sink}" gets booking.created from "${change.source}" but never ${change.type}, so it keeps old times and stops`;
        warn([...path, 'events'], message);
      }
    }
  }
}

function warnOfUnreachableOtherwise(located: readonly LocatedRoute[], kinds: readonly EventKind[], warn: Warn): void {
  const unconditional = located.filter(({ route }) => route.isCertain);
  const sources = [...new Set(kinds.filter(({ origin }) => origin === 'webhook').map(({ source }) => source))];
  for (const { route, settings, path } of located.filter(({ route }) => route.otherwise)) {
    // A sender may add event types. Testing each pattern as if it were a type covers those that it would match.
    const unknown = sources.flatMap((source) =>
      (settings.events ?? ['*']).map((type) => ({ source, type, origin: 'webhook' as const })),
    );
    const takers = [...kinds, ...unknown]
      .filter((kind) => route.takes(kind))
      .map((kind) => unconditional.find((other) => other.route.takes(kind))?.route.name);
    if (takers.length === 0 || takers.includes(undefined) || route.genericSources?.length) continue;
    const names = [...new Set(takers)].map((name) => `"${name}"`).join(' and ');
    warn([...path, 'otherwise'], `this route never applies: all its events are taken by ${names}, without a condition`);
  }
}

function warnOfUnroutedAlarms(
  { sinks }: Settings,
  routes: readonly Route[],
  kinds: readonly EventKind[],
  warn: Warn,
): void {
  const reachesPeople = Object.values(sinks).some(({ type }) => type === 'email' || type === 'http');
  const alarms = kinds.filter(({ type, origin }) => origin === 'gateway' && type.startsWith('gateway.'));
  if (reachesPeople && !alarms.some((kind) => routes.some((route) => route.takes(kind))))
    warn(['routes'], 'no route takes gateway.*, so alarms are only logged and shown; add one to a mail or http sink');
}

function warnOfUnroutedRideLists({ sources }: Settings, located: readonly LocatedRoute[], warn: Warn): void {
  const takesList = (route: Route, source: string) => route.takes({ source, type: 'rides.listed', origin: 'gateway' });
  const listing = Object.entries(sources).flatMap(([name, source]) =>
    'rideList' in source && source.rideList.length > 0 ? name : [],
  );
  for (const name of listing) {
    if (!located.some(({ route }) => takesList(route, name)))
      warn(['sources', name, 'rideList'], 'no route takes rides.listed, so the list is sent to nobody');
  }
  for (const { route, settings, path } of located) {
    if (settings.events?.includes('rides.listed') && !listing.some((name) => takesList(route, name)))
      warn([...path, 'events'], 'none of this route\'s sources has a "rideList", so no list is scheduled');
  }
}

const listSinksOf = ({ rideLists = [] }: Route) => rideLists.flatMap(({ to }) => to);

function warnOfOperatorLists({ sources }: Settings, operators: readonly Located[], warn: Warn): void {
  const withRides = Object.keys(sources).filter((name) => hasRides(sources[name]));
  for (const { route, path } of operators.filter((each) => listSinksOf(each.route).length > 0)) {
    if (!withRides.some((source) => route.takes({ source, type: 'booking.created', origin: 'webhook' })))
      warn([...path, 'rideList'], "none of this operator's sources is of type rufbusle, so its list is always empty");
    for (const sink of listSinksOf(route).filter((each) => !route.to.includes(each))) {
      const owner = operators.find((other) => other.route.to.includes(sink))?.route.name;
      if (owner)
        warn([...path, 'rideList'], `the sink "${sink}" belongs to the operator "${owner}", who would get this list`);
    }
  }
}

/** An operator that is asked to confirm, but has nothing to press, would raise an alarm for every ride. */
function warnOfMissingButtons({ sinks, publicUrl }: Settings, operators: readonly Located[], warn: Warn): void {
  const all = operators.map(({ route }) => route);
  for (const { route, path } of operators.filter((each) => each.route.confirmWithin !== undefined)) {
    const own = ownSinks(route, all).flatMap((name) => sinks[name] ?? []);
    // An HTTP sink that sends the event itself has no link in it.
    const hasLinks = own.some((sink) => sink.type === 'email' || (sink.type === 'http' && (sink.format ?? sink.body)));
    const at = [...path, 'confirmWithin'];
    if (hasLinks && !publicUrl) warn(at, 'without "publicUrl", its mails and pushes have no link to confirm with');
    if (!hasLinks && !own.some(({ type }) => type === 'board'))
      warn(at, 'it has nowhere to confirm; give it a mail, a push or a board that no other operator shares');
  }
}

function warnOfRawKeys({ sinks }: Settings, warn: Warn): void {
  for (const [name, sink] of Object.entries(sinks)) {
    if (sink.type === 'http' && sink.secret && !sink.secret.every(isBase64Secret))
      warn(['sinks', name, 'secret'], 'it is not base64, so the receiver must use it as a raw key (format: "raw")');
  }
}

/** Warns of settings that are valid but probably not intended. */
export function reportWarnings(
  settings: Settings,
  partial: PartialConfig,
  { operators, routes: located }: { operators: readonly Located[]; routes: readonly LocatedRoute[] },
  kinds: readonly EventKind[],
  report: Report,
): void {
  const warn: Warn = (path, message) => report({ path, message, warning: true });
  const routes = [...operators, ...located].map(({ route }) => route);
  const sources = Object.keys(settings.sources);

  if (sources.length === 0) warn(['sources'], 'there is no source, so no webhook is accepted');
  for (const [name, { secret }] of Object.entries(settings.sources)) {
    if (secret.length === 0) warn(['sources', name], 'it has no secret yet, and answers 503 until it has one');
    const sent = kinds.filter(({ source, origin }) => source === name && origin === 'webhook');
    if (!routes.some((route) => route.genericSources?.includes(name) || sent.some((kind) => route.takes(kind))))
      warn(['sources', name], 'no route takes its events; they are only stored');
  }
  for (const { name, isFeed, feedSource } of partial.sinks) {
    // No sender announces a feed at a plain URL, so its sink needs no route.
    const expectsRoute = !isFeed || feedSource !== undefined;
    if (expectsRoute && !routes.some((route) => route.to.includes(name) || listSinksOf(route).includes(name)))
      warn(['sinks', name], 'no route reaches this sink');
  }
  for (const key of ['token', 'viewerToken'] as const) {
    if ((settings.admin[key]?.length ?? MIN_TOKEN_LENGTH) < MIN_TOKEN_LENGTH)
      warn(['admin', key], `with fewer than ${MIN_TOKEN_LENGTH} characters it can be guessed`);
  }
  const withBookings = sources.filter((name) => settings.sources[name]?.type !== 'webhook');
  warnOfLostCancellations([...operators, ...located], withBookings, warn);
  warnOfLostChanges([...operators, ...located], kinds, warn);
  warnOfUnreachableOtherwise(located, kinds, warn);
  warnOfUnroutedAlarms(settings, routes, kinds, warn);
  warnOfUnroutedRideLists(settings, located, warn);
  warnOfOperatorLists(settings, operators, warn);
  warnOfMissingButtons(settings, operators, warn);
  warnOfRawKeys(settings, warn);
}
