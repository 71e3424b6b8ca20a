import type { Report } from './campaign.ts';
import type { Violation } from './checker/records.ts';
import type { Round } from './round.ts';

const SHOWN_PER_RULE = 5;

const seconds = (ms: number) => Number((ms / 1000).toFixed(1));

/** The promises that depend on the machine's speed, or on there being no faults. */
function brokenPromises({ slowestAnswerMs, hasFaults, rounds, tallies, lateWarnings }: Report): Violation[] {
  const broken = [...lateWarnings];
  if (slowestAnswerMs > 8000) broken.push({ rule: 'unanswered after 8 s', detail: `${seconds(slowestAnswerMs)} s` });
  for (const { kinds, recoveryMs } of rounds) {
    const limitMs = kinds.join() === 'kill-worker' ? 15_000 : 60_000;
    if (recoveryMs > limitMs) broken.push({ rule: 'slow recovery', detail: `${seconds(recoveryMs)} s after ${kinds}` });
  }
  for (const [sink, { duplicates }] of Object.entries(tallies)) {
    if (!hasFaults && duplicates > 0) broken.push({ rule: 'duplicates without a fault', detail: sink });
  }
  return broken;
}

function recoveries({ rounds }: Report) {
  const worst = (among: Report['rounds']) =>
    among.length > 0 ? seconds(Math.max(...among.map(({ recoveryMs }) => recoveryMs))) : '';
  const all = rounds.flatMap(({ kinds }) => kinds);
  return Object.fromEntries(
    [...new Set(all)].sort().map((kind) => {
      const own = rounds.filter(({ kinds }) => kinds.includes(kind));
      const row = {
        faults: all.filter((other) => other === kind).length,
        'recovery alone, s': worst(own.filter(({ kinds }) => kinds.length === 1)),
        'worst among others, s': worst(own.filter(({ kinds }) => kinds.length > 1)),
      };
      return [kind, row];
    }),
  );
}

function printViolations(violations: Violation[]): void {
  for (const rule of new Set(violations.map(({ rule }) => rule))) {
    const cases = violations.filter((violation) => violation.rule === rule);
    console.log(`${rule}: ${cases.length}`);
    for (const { detail } of cases.slice(0, SHOWN_PER_RULE)) console.log(`  ${detail}`);
  }
}

export function printRound(store: string, { kinds, recoveryMs }: Round, violations: Violation[]): void {
  console.log(`${seconds(performance.now())} s, ${store}: flows ${seconds(recoveryMs)} s after ${kinds}`);
  printViolations(violations);
}

/** Tells whether the campaign passed. */
export function printReport(report: Report): boolean {
  const faults = report.rounds.flatMap(({ kinds }) => kinds);
  console.log(`\nRedis: ${report.store}. ${faults.length} faults in ${Math.round(report.seconds)} s.`);
  console.log(`${report.acknowledged} events acknowledged, ${report.unacknowledged} never.`);
  console.log(`Slowest answer: ${seconds(report.slowestAnswerMs)} s. By status, 0 for none:`, report.statuses);
  if (faults.includes('full-disk')) console.log(`Full disk: ${report.isMounted ? 'a tmpfs' : 'a file size limit'}.`);
  console.log(`${report.bookings} bookings were judged at their operators, after ${report.withdrawals} withdrawals.`);
  console.log(`${report.allClears} all-clears were held against ${report.troubles} overdue troubles.`);
  console.table(report.tallies);
  if (faults.length > 0) console.table(recoveries(report));
  const violations = [...report.violations, ...brokenPromises(report)];
  printViolations(violations);
  console.log(violations.length === 0 ? 'Passed.' : 'FAILED.');
  return violations.length === 0;
}
