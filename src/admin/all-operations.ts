import type { Operation } from './operation.ts';
import { alarmOperations } from './operations/alarms.ts';
import { dataOperations } from './operations/data.ts';
import { eventOperations } from './operations/events.ts';
import { feedOperations } from './operations/feeds.ts';
import { overview } from './operations/overview.ts';
import { reconciliationOperations } from './operations/reconciliation.ts';
import { recordOperations } from './operations/records.ts';
import { replayOperations } from './operations/replay.ts';
import { rideOperations } from './operations/rides.ts';
import { sinkOperations } from './operations/sinks.ts';
import { trace } from './operations/trace.ts';

export const OPERATIONS: Operation[] = [
  overview,
  ...eventOperations,
  trace,
  ...sinkOperations,
  ...replayOperations,
  ...recordOperations,
  ...feedOperations,
  ...reconciliationOperations,
  ...rideOperations,
  ...alarmOperations,
  ...dataOperations,
];
