import type { AlarmData } from '../events/gateway-data.ts';
import type { Flow, FlowParts } from '../intake/flow.ts';
import type { RedisAccess } from '../redis/open-redis.ts';
import { incidentNotes } from './incidents.ts';

export class Alarms implements Flow {
  readonly schedules = [];
  constructor(readonly parts: FlowParts & { redis: RedisAccess }) {}
  startWorking(): void {}
  async catchUp(): Promise<void> {}
  async stop(): Promise<void> {}

  /** The alarms that have had no all-clear yet, oldest first. */
  async open(): Promise<AlarmData[]> {
    const incidents = await incidentNotes(this.parts.store).readAll();
    return [...incidents.values()].map(({ alarm }) => alarm).sort((a, b) => a.since.localeCompare(b.since));
  }
}
