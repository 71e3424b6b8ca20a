import { isBoard } from '../../delivery/sinks/board.ts';
import { isBookingType } from '../../events/booking.ts';
import type { Report } from '../../platform/config-issue.ts';
import type { EventKind } from '../../routing/conditions/event-kinds.ts';
import { isGtfs } from '../../timetable/sink/kind.ts';
import type { Located } from './check-splits.ts';
import type { Settings } from './schema.ts';

/** A board's token is handed to outsiders, so it must open nothing else. */
function checkTokens({ sinks, admin }: Settings, report: Report): void {
  const owners = new Map([admin.token, admin.viewerToken].map((token) => [token, 'the admin listener']));
  for (const [name, sink] of Object.entries(sinks)) {
    if (isGtfs(sink)) for (const token of sink.token ?? []) owners.set(token, `the feed "${name}"`);
  }
  for (const [name, sink] of Object.entries(sinks)) {
    if (!isBoard(sink)) continue;
    for (const key of ['token', 'readToken'] as const) {
      const owner = sink[key].map((token) => owners.get(token)).find(Boolean);
      if (owner) report({ path: ['sinks', name, key], message: `${owner} has the same token; make a new one` });
      for (const token of sink[key]) owners.set(token, `"${key}" of the board "${name}"`);
    }
  }
}

/** People often book further ahead than the default keeps their names, so such a board needs a deliberate choice. */
function warnOfExpiringNames({ sinks, personalDataRetention }: Settings, report: Report): void {
  if (personalDataRetention !== undefined) return;
  const message =
    'by default, a name leaves the board within a week of the booking\'s last event; set "personalDataRetention" to as long as people book ahead';
  for (const [name, sink] of Object.entries(sinks)) {
    if (isBoard(sink) && sink.personalData === 'include')
      report({ path: ['sinks', name, 'personalData'], message, warning: true });
  }
}

/** Checks the boards' tokens and personal data, and that only bookings are sent to them. */
export function checkBoards(
  settings: Settings,
  { operators, routes }: { operators: readonly Located[]; routes: readonly Located[] },
  kinds: readonly EventKind[],
  report: Report,
): void {
  checkTokens(settings, report);
  warnOfExpiringNames(settings, report);
  const boardAmong = (sinks: readonly string[]) => sinks.find((sink) => settings.sinks[sink]?.type === 'board');
  const onlyBookings = (board: string) => `the board "${board}" shows only bookings`;

  for (const { route, path } of operators) {
    const board = boardAmong(route.rideLists?.flatMap(({ to }) => to) ?? []);
    if (board)
      report({ path: [...path, 'rideList'], message: `${onlyBookings(board)}; send the list to another sink` });
  }
  for (const { route, path } of routes) {
    const board = boardAmong(route.to);
    if (!board) continue;
    const types = kinds.filter((kind) => route.takes(kind)).map(({ type }) => type);
    const other = types.find((type) => !isBookingType(type));
    if (!types.some(isBookingType)) {
      report({ path: [...path, 'to'], message: `${onlyBookings(board)}, and this route takes none` });
    } else if (other) {
      const message = `${onlyBookings(board)}, so nobody sees events such as ${other} there; give it a route with "events: booking.*"`;
      report({ path: [...path, 'to'], message, warning: true });
    }
  }
}
