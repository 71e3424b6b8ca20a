import type { Ride } from '../events/event.ts';
import type { FlowSettings } from '../intake/flow.ts';
import { SourceRides } from './source-rides.ts';

/** The rides of all RufBusle sources, as far as the data directory knows them. It needs neither Redis nor the network. */
export class LocalRides {
  readonly sources = new Map<string, SourceRides>();

  constructor(private readonly settings: FlowSettings) {
    for (const [name, source] of Object.entries(settings.sources)) {
      if (source.type === 'rufbusle') this.sources.set(name, new SourceRides(name, source.api?.url, []));
    }
  }

  async load(): Promise<void> {
    await Promise.all([...this.sources.values()].map((rides) => rides.loadStops(this.settings)));
  }

  lookUp(source: string, data: unknown): Ride | undefined {
    return this.sources.get(source)?.lookUp(data);
  }
}
