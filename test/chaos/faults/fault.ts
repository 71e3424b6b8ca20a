import { setTimeout as sleep } from 'node:timers/promises';
import type { Random } from '../../../src/cli/simulator/random.ts';
import type { Rig } from '../rig.ts';
import type { StoreKind } from '../stores.ts';

export interface Fault {
  /** Faults overlap unless they have a target in common. */
  targets: object[];
  /** Recovery is timed from the end of the fault, or from its call of `mark`. */
  run(mark: () => void): Promise<unknown>;
  /** Follows `run`, when the targets are free for other faults again. */
  afterwards?(): Promise<unknown>;
}

export interface FaultKind {
  plan(rig: Rig, random: Random): Fault;
  /** Default: the single servers. */
  stores?: StoreKind[];
}

export type FaultKinds = Record<string, FaultKind>;

export const aWhile = (random: Random, minMs = 500, maxMs = 4000) => sleep(minMs + random.below(maxMs - minMs));

export async function cutReplies(link: { cutsReplies?: boolean }, random: Random): Promise<void> {
  link.cutsReplies = true;
  await aWhile(random);
  link.cutsReplies = false;
}
