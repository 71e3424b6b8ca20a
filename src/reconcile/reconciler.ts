import type { Flow, FlowParts } from '../intake/flow.ts';
import type { RideLookUps } from '../rides/look-ups.ts';
import { settingsFor } from './settings-for.ts';
import { type ReconciliationStatus, readStatus } from './status.ts';

export class Reconciler implements Flow {
  readonly schedules = [];
  constructor(readonly parts: FlowParts & { rides: RideLookUps }) {}
  startWorking(): void {}
  async catchUp(): Promise<void> {}
  async stop(): Promise<void> {}

  /** Undefined for a source that is not reconciled. */
  async status(source: string): Promise<ReconciliationStatus | undefined> {
    const settings = settingsFor(source, this.parts);
    return 'off' in settings ? undefined : readStatus(this.parts.store, source, settings);
  }
}
