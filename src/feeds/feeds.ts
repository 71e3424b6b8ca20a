import type { Context } from 'koa';
import type { Flow, FlowParts } from '../intake/flow.ts';

export class Feeds implements Flow {
  readonly schedules = [];
  constructor(readonly parts: FlowParts) {}
  startWorking(): void {}
  async catchUp(): Promise<void> {}
  async stop(): Promise<void> {}
  async serve(_context: Context, _file: string): Promise<void> {}
  async requestRefresh(_sink: string): Promise<void> {}
}
