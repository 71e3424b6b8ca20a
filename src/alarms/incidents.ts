import type { AlarmData } from '../events/gateway-data.ts';
import { Notes } from '../store/notes.ts';
import type { Store } from '../store/store.ts';

export interface Incident {
  alarm: AlarmData;
}

export function incidentNotes(store: Store): Notes<Incident> {
  return new Notes(store, 'incidents');
}
