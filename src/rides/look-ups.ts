import type { Ride } from '../events/event.ts';
import type { Flow, FlowParts } from '../intake/flow.ts';

export class RideLookUps implements Flow {
  readonly schedules = [];
  constructor(readonly parts: Omit<FlowParts, 'intake'>) {}
  startWorking(): void {}
  async catchUp(): Promise<void> {}
  async stop(): Promise<void> {}
  /** Loads the local indexes, on every role, before Weiche is ready; they keep themselves fresh until `stop`. */
  async load(): Promise<void> {}
  lookUp(_source: string, _data: unknown): Ride | undefined {
    return undefined;
  }
}
