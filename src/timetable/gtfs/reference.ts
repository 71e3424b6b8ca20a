// What the GTFS reference asks of each table's values: which are required, of what type, and what they refer to.
// A row that breaks a rule gives a warning. The read-*.ts files add what spans rows, and what rejects a feed.

import { coded } from '../../events/wording/reasons.ts';
import * as types from './field-types.ts';
import type { Row } from './row.ts';

const notIn = (file: string) => coded('not_in_file', { file });

/** Each kind of id that a value can refer to, and what is said of a value that names none. */
export const UNKNOWN_ID = {
  agency: notIn('agency.txt'),
  area: notIn('areas.txt'),
  attribution: notIn('attributions.txt'),
  bookingRule: notIn('booking_rules.txt'),
  fare: notIn('fare_attributes.txt'),
  fareMedium: notIn('fare_media.txt'),
  fareProduct: notIn('fare_products.txt'),
  fareZone: coded('not_fare_zone'),
  group: notIn('location_groups.txt'),
  legGroup: notIn('fare_leg_rules.txt'),
  level: notIn('levels.txt'),
  network: coded('not_network'),
  pathway: notIn('pathways.txt'),
  riderCategory: notIn('rider_categories.txt'),
  route: notIn('routes.txt'),
  service: coded('not_service'),
  shape: notIn('shapes.txt'),
  stop: notIn('stops.txt'),
  stopOrZone: coded('not_stop_or_zone'),
  timeframe: notIn('timeframes.txt'),
  trip: notIn('trips.txt'),
};

export type IdKind = keyof typeof UNKNOWN_ID;

type Condition = (row: Row, agencies: number) => boolean;

export interface ColumnRule {
  required?: true | Condition;
  type?: types.FieldType;
  refersTo?: IdKind | ((row: Row) => IdKind | undefined);
  defines?: IdKind;
  unique?: true;
}

const required = (type?: types.FieldType): ColumnRule => ({ required: true, type });
const requiredIf = (condition: Condition, type?: types.FieldType): ColumnRule => ({ required: condition, type });
const optional = (type: types.FieldType): ColumnRule => ({ type });
const key = (defines: IdKind): ColumnRule => ({ required: true, defines, unique: true });
const mustName = (refersTo: IdKind): ColumnRule => ({ required: true, refersTo });
const mayName = (refersTo: IdKind): ColumnRule => ({ refersTo });

const given = (column: string) => (row: Row) => row.get(column) !== '';
const empty = (column: string) => (row: Row) => row.get(column) === '';
const is =
  (column: string, ...values: string[]) =>
  (row: Row) =>
    values.includes(row.get(column));
const severalAgencies: Condition = (_, agencies) => agencies > 1;

/** Only nodes and boarding areas need no name and position. So does a list of ids alone, in a feed of zones. */
const describesStop = (column: string) => (row: Row) => row.has(column) && !(Number(row.get('location_type')) >= 3);
const betweenStops = is('transfer_type', '', '0', '1', '2', '3');
const betweenTrips = is('transfer_type', '4', '5');

const TRANSLATED = new Map<string, IdKind>([
  ['agency', 'agency'],
  ['stops', 'stop'],
  ['routes', 'route'],
  ['trips', 'trip'],
  ['stop_times', 'trip'],
  ['pathways', 'pathway'],
  ['levels', 'level'],
  ['attributions', 'attribution'],
]);

export const WEEKDAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];

/** In an order in which each table comes after those that it refers to. */
const RULES: Record<string, Record<string, ColumnRule>> = {
  agency: {
    agency_id: { defines: 'agency', unique: true },
    agency_name: required(),
    agency_url: required(types.WEB_ADDRESS),
    agency_timezone: required(types.TIME_ZONE),
  },
  networks: { network_id: key('network') },
  routes: {
    agency_id: requiredIf(severalAgencies),
    route_short_name: requiredIf(empty('route_long_name')),
    route_type: required(types.ROUTE_TYPE),
    network_id: { defines: 'network' },
  },
  levels: { level_id: key('level'), level_index: required(types.NUMBER) },
  stops: {
    stop_name: requiredIf(describesStop('stop_name')),
    stop_lat: requiredIf(describesStop('stop_lat'), types.LATITUDE),
    stop_lon: requiredIf(describesStop('stop_lon'), types.LONGITUDE),
    location_type: optional(types.digit(0, 4)),
    parent_station: requiredIf(is('location_type', '2', '3', '4')),
    stop_timezone: optional(types.TIME_ZONE),
    zone_id: { defines: 'fareZone' },
    level_id: mayName('level'),
  },
  // The first draft of Flex repeats a group for each of its members, so the id is not unique.
  location_groups: { location_group_id: { required: true, defines: 'group' }, location_id: mayName('stopOrZone') },
  location_group_stops: { location_group_id: mustName('group'), stop_id: mustName('stop') },
  areas: { area_id: key('area') },
  stop_areas: { area_id: mustName('area'), stop_id: mustName('stopOrZone') },
  calendar: {
    service_id: required(),
    ...Object.fromEntries(WEEKDAYS.map((day) => [day, required(types.FLAG)])),
    start_date: required(types.DATE),
    end_date: required(types.DATE),
  },
  calendar_dates: { service_id: required(), date: required(types.DATE), exception_type: required(types.digit(1, 2)) },
  shapes: {
    shape_id: { required: true, defines: 'shape' },
    shape_pt_lat: required(types.LATITUDE),
    shape_pt_lon: required(types.LONGITUDE),
    shape_pt_sequence: required(types.COUNT),
  },
  trips: { direction_id: optional(types.FLAG), shape_id: mayName('shape') },
  frequencies: {
    trip_id: mustName('trip'),
    start_time: required(types.TIME),
    end_time: required(types.TIME),
    headway_secs: required(types.POSITIVE),
  },
  booking_rules: {
    booking_rule_id: key('bookingRule'),
    booking_type: required(types.digit(0, 2)),
    prior_notice_duration_min: requiredIf(is('booking_type', '1'), types.INTEGER),
    prior_notice_duration_max: optional(types.INTEGER),
    prior_notice_last_day: requiredIf(is('booking_type', '2'), types.INTEGER),
    prior_notice_last_time: requiredIf(given('prior_notice_last_day'), types.TIME),
    prior_notice_start_day: optional(types.INTEGER),
    prior_notice_start_time: requiredIf(given('prior_notice_start_day'), types.TIME),
    prior_notice_service_id: mayName('service'),
  },
  stop_times: {
    pickup_type: optional(types.digit(0, 3)),
    drop_off_type: optional(types.digit(0, 3)),
    pickup_booking_rule_id: mayName('bookingRule'),
    drop_off_booking_rule_id: mayName('bookingRule'),
  },
  transfers: {
    from_stop_id: { required: betweenStops, refersTo: 'stop' },
    to_stop_id: { required: betweenStops, refersTo: 'stop' },
    from_route_id: mayName('route'),
    to_route_id: mayName('route'),
    from_trip_id: { required: betweenTrips, refersTo: 'trip' },
    to_trip_id: { required: betweenTrips, refersTo: 'trip' },
    // An empty value means 0, but the column must be there.
    transfer_type: requiredIf((row) => !row.has('transfer_type'), types.digit(0, 5)),
    min_transfer_time: optional(types.COUNT),
  },
  pathways: {
    pathway_id: key('pathway'),
    from_stop_id: mustName('stop'),
    to_stop_id: mustName('stop'),
    pathway_mode: required(types.digit(1, 7)),
    is_bidirectional: required(types.FLAG),
  },
  route_networks: { network_id: mustName('network'), route_id: mustName('route') },
  fare_attributes: {
    fare_id: key('fare'),
    price: required(types.PRICE),
    currency_type: required(types.CURRENCY),
    payment_method: required(types.FLAG),
    transfers: requiredIf((row) => !row.has('transfers'), types.digit(0, 2)),
    agency_id: { required: severalAgencies, refersTo: 'agency' },
  },
  fare_rules: {
    fare_id: mustName('fare'),
    route_id: mayName('route'),
    origin_id: mayName('fareZone'),
    destination_id: mayName('fareZone'),
    contains_id: mayName('fareZone'),
  },
  timeframes: {
    timeframe_group_id: { required: true, defines: 'timeframe' },
    start_time: requiredIf(given('end_time'), types.TIME),
    end_time: requiredIf(given('start_time'), types.TIME),
    service_id: mustName('service'),
  },
  rider_categories: {
    rider_category_id: key('riderCategory'),
    rider_category_name: required(),
    is_default_fare_category: requiredIf((row) => !row.has('is_default_fare_category'), types.FLAG),
  },
  fare_media: { fare_media_id: key('fareMedium'), fare_media_type: required(types.digit(0, 4)) },
  fare_products: {
    fare_product_id: { required: true, defines: 'fareProduct' },
    rider_category_id: mayName('riderCategory'),
    fare_media_id: mayName('fareMedium'),
    amount: required(types.NUMBER),
    currency: required(types.CURRENCY),
  },
  fare_leg_rules: {
    leg_group_id: { defines: 'legGroup' },
    network_id: mayName('network'),
    from_area_id: mayName('area'),
    to_area_id: mayName('area'),
    from_timeframe_group_id: mayName('timeframe'),
    to_timeframe_group_id: mayName('timeframe'),
    fare_product_id: mustName('fareProduct'),
  },
  fare_leg_join_rules: {
    from_network_id: mustName('network'),
    to_network_id: mustName('network'),
    from_stop_id: { required: given('to_stop_id'), refersTo: 'stop' },
    to_stop_id: { required: given('from_stop_id'), refersTo: 'stop' },
  },
  fare_transfer_rules: {
    from_leg_group_id: mayName('legGroup'),
    to_leg_group_id: mayName('legGroup'),
    transfer_count: requiredIf(
      (row) => given('from_leg_group_id')(row) && row.get('from_leg_group_id') === row.get('to_leg_group_id'),
      types.INTEGER,
    ),
    duration_limit_type: requiredIf(given('duration_limit'), types.digit(0, 3)),
    fare_transfer_type: required(types.digit(0, 2)),
    fare_product_id: mayName('fareProduct'),
  },
  attributions: {
    attribution_id: { defines: 'attribution', unique: true },
    agency_id: mayName('agency'),
    route_id: mayName('route'),
    trip_id: mayName('trip'),
    organization_name: required(),
  },
  translations: {
    table_name: required(),
    field_name: required(),
    language: required(types.LANGUAGE),
    translation: required(),
    record_id: {
      required: (row) => empty('field_value')(row) && row.get('table_name') !== 'feed_info',
      refersTo: (row) => TRANSLATED.get(row.get('table_name')),
    },
    record_sub_id: requiredIf((row) => row.get('table_name') === 'stop_times' && given('record_id')(row)),
  },
  feed_info: {
    feed_publisher_name: required(),
    feed_publisher_url: required(types.WEB_ADDRESS),
    feed_lang: required(types.LANGUAGE),
    feed_start_date: optional(types.DATE),
    feed_end_date: optional(types.DATE),
  },
};

/** The tables of the specification, by file name. In none of them does the order of rows carry meaning. */
export const TABLES = new Map(Object.entries(RULES).map(([name, rules]) => [`${name}.txt`, rules]));

export const LOCATIONS = 'locations.geojson';
