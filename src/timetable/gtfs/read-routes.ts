import { coded } from '../../events/wording/reasons.ts';
import { InvalidFeed } from './faults.ts';
import type { FeedReader } from './feed-reader.ts';
import { TIME_ZONE } from './field-types.ts';
import { IdTable, type Item } from './id-table.ts';
import { UNKNOWN_ID } from './reference.ts';

export interface Route extends Item {
  line: string;
  agency: string;
  /** Empty where it is not known. */
  timeZone: string;
}

export async function readRoutes(feed: FeedReader): Promise<{ routeRows: number; routes: IdTable<Route> }> {
  const agencies = new Map<string, string>();
  const timeZones = new Map<string, string>();
  const validZones = new Set<string>();
  let lineWithoutId: number | undefined;
  const agencyRows = await feed.table('agency.txt', ['agency_name', 'agency_url', 'agency_timezone'], (row) => {
    const zone = row.get('agency_timezone');
    agencies.set(row.get('agency_id'), row.name('agency_name'));
    if (!row.get('agency_id')) lineWithoutId ??= row.line;
    if (!TIME_ZONE.accepts(zone)) return;
    if (validZones.size > 0 && !validZones.has(zone)) row.warn('agency_timezone', coded('other_time_zone'));
    validZones.add(zone);
    timeZones.set(row.get('agency_id'), zone);
  });
  if (agencyRows === 0) throw new InvalidFeed({ file: 'agency.txt', fault: coded('no_agency') });
  if (agencyRows > 1 && lineWithoutId) {
    feed.warnings.add({
      file: 'agency.txt',
      line: lineWithoutId,
      column: 'agency_id',
      fault: coded('agency_id_required'),
    });
  }
  feed.checks.agencies = agencyRows;
  const [onlyAgency] = agencyRows === 1 ? agencies.keys() : [];
  const [onlyZone = ''] = validZones.size === 1 ? validZones : [];

  await feed.check('networks.txt');
  const routes = new IdTable<Route>();
  const required = ['route_id', ['route_short_name', 'route_long_name'], 'route_type'];
  const routeRows = await feed.table('routes.txt', required, (row) => {
    // A sole agency needs no id, neither in its own row nor in its routes.
    const agencyId = onlyAgency === '' ? '' : row.get('agency_id') || (onlyAgency ?? '');
    if (row.get('agency_id') && !agencies.has(row.get('agency_id'))) row.warn('agency_id', UNKNOWN_ID.agency);
    const line = row.name(row.get('route_short_name') ? 'route_short_name' : 'route_long_name');
    const duplicate = routes.get(row.get('route_id'));
    if (duplicate && duplicate.line !== line) duplicate.line = '';
    routes.addRow(row, 'route_id', (index, digest) => ({
      index,
      digest,
      line,
      agency: agencies.get(agencyId) ?? '',
      timeZone: timeZones.get(agencyId) ?? onlyZone,
    }));
  });
  if (routeRows === 0) throw new InvalidFeed({ file: 'routes.txt', fault: coded('no_routes') });
  feed.checks.provide('route', routes);
  return { routeRows, routes };
}
