import type { StoreKind } from '../stores.ts';
import { ADMIN_FAULTS } from './admin.ts';
import type { FaultKinds } from './fault.ts';
import { PROCESS_FAULTS } from './processes.ts';
import { SINK_FAULTS } from './sinks.ts';
import { SOURCE_FAULTS } from './sources.ts';

export const FAULTS: FaultKinds = { ...PROCESS_FAULTS, ...SINK_FAULTS, ...SOURCE_FAULTS, ...ADMIN_FAULTS };

export const kindsFor = (store: StoreKind) =>
  Object.keys(FAULTS).filter((kind) => (FAULTS[kind].stores ?? ['external', 'managed']).includes(store));
