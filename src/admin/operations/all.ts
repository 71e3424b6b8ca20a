import type { Operation } from '../operation.ts';
import { confirm } from './confirm.ts';
import { erasePerson } from './erase.ts';
import { eventOperations } from './events.ts';
import { feedOperations } from './feeds.ts';
import { acknowledgeLoss } from './health.ts';
import { assign, reroute } from './operators.ts';
import { listAlarms, overview } from './overview.ts';
import { reconciliationOperations } from './reconciliation.ts';
import { listActions, listRefusals } from './refusals-and-actions.ts';
import { replayOperations } from './replay.ts';
import { showReport } from './report.ts';
import { listRides } from './rides.ts';
import { settle } from './settle.ts';
import { sinkOperations } from './sinks.ts';
import { trace } from './trace.ts';

export const OPERATIONS: Operation[] = [
  overview,
  ...eventOperations,
  trace,
  ...sinkOperations,
  ...replayOperations,
  assign,
  reroute,
  settle,
  confirm,
  listRefusals,
  listActions,
  ...feedOperations,
  ...reconciliationOperations,
  listRides,
  showReport,
  listAlarms,
  acknowledgeLoss,
  erasePerson,
];
