// Guarantee 8: "all is well" is said only while nothing has been stuck for longer than its stated time.

import { identityOf, type Period, type Sent, type SinkRecord, type Violation } from './records.ts';

/** For the gateway to write down what it has found, and for the two rounds of checks that an alarm takes. */
const MARGIN_MS = 3000;

export interface Trouble extends Period {
  what: string;
  /** Its stated time. Absent if the gateway has itself shown that it knows, so that no time is allowed. */
  showsAfterMs?: number;
}

export interface Observations {
  /** From each question to its answer that all is well. */
  allClears: Period[];
  /** While a node or the store was dead, frozen or unable to write, or the clock was wrong. */
  outages: Period[];
  /** From the start of each backup until the gateway ran on it again. */
  restores: Period[];
  backlogOldAfterMs: number;
}

const overlap = (one: Period, other: Period) => one.from < other.until && other.from < one.until;

/** The deliveries that waited or failed, as the sink saw it. One that a restore took away was not waiting. */
export function stuckDeliveries(sent: Sent[], sinks: SinkRecord[], seen: Observations): Trouble[] {
  const acknowledged = new Map(sent.map((event) => [identityOf(event), event.acknowledgedAt]));
  const troubles: Trouble[] = [];
  for (const { name, taken, refused, failed } of sinks) {
    const ended = new Map<string, number>();
    const answered = [...taken, ...refused].filter(({ at, isReplay }) => at !== undefined && !isReplay);
    for (const message of answered.sort((one, other) => Number(one.at) - Number(other.at))) {
      if (ended.has(message.id)) continue;
      const [from, until] = [acknowledged.get(identityOf(message)), message.at as number];
      ended.set(message.id, until);
      if (from === undefined || message.isMade || until - from < seen.backlogOldAfterMs) continue;
      troubles.push({ what: `${message.id} waited for ${name}`, from, until, showsAfterMs: seen.backlogOldAfterMs });
    }
    for (const { id, at: from = 0 } of failed) {
      troubles.push({ what: `${id} had failed at ${name}`, from, until: ended.get(id) ?? 0, showsAfterMs: 0 });
    }
  }
  return troubles.filter((trouble) => !seen.restores.some((restore) => overlap(restore, trouble)));
}

/**
 * A gateway cannot notice a trouble during an outage of its own, and may forget a failed attempt in it. So the time
 * begins again after the outage, and is then at least that of a waiting delivery.
 */
function dueAt({ from, showsAfterMs }: Trouble, seen: Observations): number {
  if (showsAfterMs === undefined) return from;
  let period = { from, until: from + showsAfterMs + MARGIN_MS };
  for (;;) {
    const outage = seen.outages.find((each) => overlap(each, period));
    if (!outage) return period.until;
    period = { from: outage.until, until: outage.until + Math.max(showsAfterMs, seen.backlogOldAfterMs) + MARGIN_MS };
  }
}

export function checkHealth(troubles: Trouble[], seen: Observations) {
  const violations: Violation[] = [];
  /** The troubles that outlasted their stated time, so that there was something to judge. */
  let overdue = 0;
  for (const trouble of troubles) {
    const due = dueAt(trouble, seen);
    if (due >= trouble.until) continue;
    overdue++;
    const said = seen.allClears.find(({ from, until }) => from >= due && until <= trouble.until);
    if (!said) continue;
    const detail = `${trouble.what} for ${Math.round(said.from - trouble.from)} ms, at ${Math.round(said.from)}`;
    violations.push({ rule: 'all is well, though it is not', detail });
  }
  return { overdue, violations };
}
