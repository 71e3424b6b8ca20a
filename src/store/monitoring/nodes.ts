import { Documents } from '../documents.ts';
import type { Store } from '../store.ts';

export const NODE_REPORT_MS = 5000;
const SILENT_AFTER_MS = 3 * NODE_REPORT_MS;

/** A running `weiche serve`. */
export interface NodeReport {
  host: string;
  pid: number;
  roles: ('receiver' | 'worker')[];
  version: string;
  /** Of the operators and routes that it runs. */
  rulesVersion?: string;
  /** The files of its configuration that have changed on disk since it loaded them. */
  changedFiles?: string[];
  startedAt: string;
}

const reportsIn = (store: Store) => new Documents<NodeReport & { seenAt: number }>(store, 'nodes');

/** A report from the future was written before the clock was set back. A node that lives soon replaces it. */
const isRecent = (seenAt: number, now: number) => Math.abs(now - seenAt) < SILENT_AFTER_MS;

/** Also removes the reports of nodes that have stopped reporting. */
export async function reportNode(store: Store, id: string, node: NodeReport): Promise<void> {
  const [nodes, now] = await Promise.all([reportsIn(store).readAll(), store.now()]);
  await reportsIn(store).write(id, { ...node, seenAt: now });
  for (const [other, { seenAt }] of nodes) {
    if (other !== id && !isRecent(seenAt, now)) await removeNode(store, other);
  }
}

export function removeNode(store: Store, id: string): Promise<void> {
  return reportsIn(store).remove(id);
}

export async function liveNodes(store: Store): Promise<NodeReport[]> {
  const [nodes, now] = await Promise.all([reportsIn(store).readAll(), store.now()]);
  return [...nodes.values()].flatMap(({ seenAt, ...node }) => (isRecent(seenAt, now) ? node : []));
}
