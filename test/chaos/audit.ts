import { setTimeout as sleep } from 'node:timers/promises';
import { checkOperators } from './checker/operators.ts';
import type { Sent, Violation } from './checker/records.ts';
import { OPERATOR_SINKS } from './config.ts';
import type { Rig } from './rig.ts';
import { tidyUp } from './round.ts';

const LOOK_EVERY_MS = 300;
/** A board takes seconds to read, so it is judged only at the end. */
const SINKS = OPERATOR_SINKS.filter((name) => name !== 'board');

/**
 * Judges the operators after each round, since a later `reroute` or replay could hide a booking that went astray.
 * It also waits for the health to say that all is well: one that never did could not be caught lying.
 */
export class Audit {
  readonly violations: Violation[] = [];
  readonly #blamed = new Set<string>();

  constructor(
    private readonly rig: Rig,
    private readonly patienceMs: number,
  ) {}

  /** The last events of the bookings that were finished by `time`, without those that have been reported. */
  unblamed(time: number): Sent[] {
    return this.rig.traffic.finishedBy(time).filter(({ subject }) => !this.#blamed.has(subject));
  }

  /** Gives what it has added to `violations`. */
  async run(finishedBy: number, after: string): Promise<Violation[]> {
    const { rig } = this;
    const deadline = performance.now() + this.patienceMs;
    const bookings = this.unblamed(finishedBy);
    for (;;) {
      const isWell = await rig.admin.isWell().catch(() => false);
      const isOver = performance.now() > deadline;
      const wrong = isWell || isOver ? checkOperators(bookings, await rig.records(SINKS), rig.district) : [];
      if (isOver || (isWell && wrong.length === 0)) {
        const found: Violation[] = isWell ? [] : [{ rule: 'needs a hand', detail: JSON.stringify(rig.admin.problems) }];
        for (const { subject } of wrong) this.#blamed.add(subject);
        const violations = [...found, ...wrong].map(({ rule, detail }) => ({
          rule,
          detail: `${detail}, after ${after}`,
        }));
        this.violations.push(...violations);
        return violations;
      }
      // A refusal may be written down only after the round's end.
      if (rig.admin.problems.some(({ code }) => code === 'dead_letters')) await tidyUp(rig);
      await sleep(LOOK_EVERY_MS);
    }
  }
}
