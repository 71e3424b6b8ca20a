import type { RidesListedData } from '../../events/gateway-data.ts';
import type { Arrival } from '../../intake/arrival.ts';
import { Rules } from '../../routing/plan-rules.ts';
import { type Route, settledRoute, type Verdict } from '../../routing/route.ts';
import type { ReconcileParts } from '../parts.ts';

export const LIST_KIND = { type: 'rides.listed', origin: 'gateway' } as const;

/** A route that has been decided already, row by row. */
export interface Decided extends Pick<Route, 'name' | 'to'> {
  verdict?: Verdict;
}

/** Sends a list along these routes alone; once for each identity. */
export async function sendList(
  { intake, rules }: ReconcileParts,
  { source, identity }: Pick<Arrival, 'source' | 'identity'>,
  data: RidesListedData,
  routes: Decided[],
): Promise<void> {
  const occurredAt = new Date().toISOString();
  await intake.accept(
    { ...LIST_KIND, source, identity: [LIST_KIND.type, data.occasion, ...identity], occurredAt, payload: { data } },
    {
      rules: new Rules(
        routes.map(({ name, to, verdict }) => settledRoute(name, to, verdict)),
        rules.sinks,
      ),
    },
  );
}
