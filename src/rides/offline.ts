import type { RideLookUp } from '../intake/build-event.ts';
import type { FlowSettings } from '../intake/flow.ts';
import type { Route } from '../routing/route.ts';
import { LocalRides } from './local-rides.ts';

/** Looks rides up in what the data directory holds, without Redis or the network. */
export async function offlineRideLookUp(settings: FlowSettings & { routes: readonly Route[] }): Promise<RideLookUp> {
  const rides = new LocalRides(settings, settings.routes, () => {});
  await rides.load();
  return (source, data) => rides.lookUp(source, data);
}
