import type { Flow, FlowParts } from '../intake/flow.ts';
import type { RedisAccess } from '../redis/open-redis.ts';

export class Alarms implements Flow {
  readonly schedules = [];
  constructor(readonly parts: FlowParts & { redis: RedisAccess }) {}
  startWorking(): void {}
  async catchUp(): Promise<void> {}
  async stop(): Promise<void> {}
}
