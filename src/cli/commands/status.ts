import type { Command } from 'commander';
import { perform } from '../../admin/operation.ts';
import { acknowledgeLoss } from '../../admin/operations/health.ts';
import type { Overview } from '../../admin/operations/overview.ts';
import { overview } from '../../admin/operations/overview.ts';
import { problemWording } from '../../events/wording/problems.ts';
import { UserError } from '../../platform/errors.ts';
import { formatAge, formatSize } from '../../platform/format.ts';
import { printTable } from '../format.ts';
import { type ConfigOption, examples, type JsonOption, jsonOption } from '../options.ts';
import { COMMAND_LINE, withServices } from '../run-operation.ts';
import { print, printJson } from '../terminal.ts';

export function define(command: Command): void {
  command
    .addOption(jsonOption())
    .option('--acknowledge-loss', 'end the warning that the store was lost')
    .addHelpText('after', examples('status', 'status --json'))
    .action(status);
}

const HEADLINES = { ok: 'All is well.', warning: 'Something needs attention.', failing: 'Something is failing.' };

function printDetails({ now, sources, sinks, nodes, memory, charts }: Overview): void {
  const age = (instant: string | number) => formatAge(Date.parse(now) - new Date(instant).getTime());
  const ago = (instant: string | number | undefined) => (instant ? `${age(instant)} ago` : 'never');
  const section = (...[head, rows]: Parameters<typeof printTable>) => {
    if (rows.length === 0) return;
    print();
    printTable(head, rows);
  };
  section(
    ['SOURCE', 'TYPE', 'LAST WEBHOOK', 'STORED', 'DUPLICATES', 'QUARANTINED', 'REFUSED', 'RECONCILED'],
    sources.map(({ name, type, lastWebhookAt, counts, reconciliation }) => [
      ...[name, type, ago(lastWebhookAt), counts.stored, counts.duplicate, counts.quarantined, counts.refused],
      reconciliation?.waitsForFeedUntil
        ? 'waits for the feed'
        : reconciliation
          ? ago(reconciliation.lastSuccessAt)
          : 'off',
    ]),
  );
  section(
    ['SINK', 'TYPE', 'STATUS', 'WAITING', 'OLDEST', 'DEAD', 'DELIVERED', 'LAST DELIVERY'],
    sinks.map((sink) => [
      ...[sink.name, sink.type, sink.status, sink.waiting, sink.oldestWaitingAt && age(sink.oldestWaitingAt)],
      ...[sink.dead, sink.counts.delivered, ago(sink.lastDeliveredAt)],
    ]),
  );
  section(
    ['FEED', 'VERSION', 'VALID UNTIL', 'LAST FETCH'],
    sinks.flatMap(({ name, feed }) =>
      feed ? [[name, feed.current?.version ?? 'none', feed.current?.validUntil, ago(feed.lastFetch?.at)]] : [],
    ),
  );
  section(
    ['NODE', 'PID', 'ROLES', 'VERSION', 'STARTED'],
    nodes.map(({ host, pid, roles, version, startedAt }) => [host, pid, roles.join(', '), version, ago(startedAt)]),
  );
  const lastHour = Object.entries(charts.hour.series).map(
    ([what, counts]) => `${counts.reduce((sum, count) => sum + count)} ${what}`,
  );
  print(`\nLast hour: ${lastHour.join(', ')}.`);
  print(`Store: ${formatSize(memory.usedBytes)}${memory.limitBytes ? ` of ${formatSize(memory.limitBytes)}` : ''}.`);
}

/** An unreachable store is reported like any other problem, so that `--json` keeps its shape. */
function withoutStore(error: unknown) {
  if (!(error instanceof UserError) || error.exitCode === 2) throw error;
  return {
    verdict: 'failing',
    problems: [{ code: 'store_unreachable', severity: 'failing', text: error.message }],
  } as const;
}

async function status(options: ConfigOption & JsonOption & { acknowledgeLoss?: boolean }): Promise<void> {
  const result = await withServices(options, async (services) => {
    if (options.acknowledgeLoss) await perform(acknowledgeLoss, services, {}, COMMAND_LINE);
    return perform(overview, services, {}, COMMAND_LINE);
  }).catch(withoutStore);
  if (result.verdict !== 'ok') process.exitCode = 1;
  if (options.json) return printJson(result);
  print(HEADLINES[result.verdict]);
  for (const problem of result.problems) {
    print(`  ${problem.severity === 'failing' ? '✗' : '!'} ${problem.text}`);
    if (problem.code === 'store_unreachable') continue;
    for (const step of problemWording(problem, 'en').advice) print(`      ${step}`);
  }
  if ('sources' in result) printDetails(result);
}
