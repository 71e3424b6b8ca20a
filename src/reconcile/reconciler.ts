import type { Flow, FlowParts } from '../intake/flow.ts';
import type { RideLookUps } from '../rides/look-ups.ts';

export class Reconciler implements Flow {
  readonly schedules = [];
  constructor(readonly parts: FlowParts & { rides: RideLookUps }) {}
  startWorking(): void {}
  async catchUp(): Promise<void> {}
  async stop(): Promise<void> {}
}
