import type { AlarmKind } from '../events/event-types.ts';

interface AlarmWording {
  title: string;
  /** What has happened, and what follows from it for the rides. */
  meaning: string;
  /** What to do, in order. */
  advice: string[];
  /** The title of the all-clear. */
  cleared: string;
  /** What the all-clear means, and what may be left to do. */
  afterwards: string;
  /** What the alarm's `count` counts. */
  counts: string;
}

export type AlarmWordings = Record<AlarmKind, AlarmWording>;
