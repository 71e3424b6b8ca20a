export const LOCATIONS = 'locations.geojson';

/** The tables of the specification. In none of them does the order of rows carry meaning. */
export const TABLES: ReadonlySet<string> = new Set(
  `agency stops routes trips stop_times calendar calendar_dates fare_attributes fare_rules timeframes rider_categories
  fare_media fare_products fare_leg_rules fare_leg_join_rules fare_transfer_rules areas stop_areas networks
  route_networks shapes frequencies transfers pathways levels location_groups location_group_stops booking_rules
  translations feed_info attributions`
    .split(/\s+/)
    .map((name) => `${name}.txt`),
);

export const isSpecified = (name: string) => TABLES.has(name) || name === LOCATIONS;
