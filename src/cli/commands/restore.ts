import { open } from 'node:fs/promises';
import type { Command } from 'commander';
import { pino } from 'pino';
import { type CheckedBackup, checkBackup, holdsData, restore as restoreStore } from '../../admin/backup/restore.ts';
import { explainHold } from '../../bookings/restore-holds.ts';
import { TIME_ZONE } from '../../events/calendar.ts';
import { inEnglish } from '../../events/wording/reasons.ts';
import { loadConfig } from '../../gateway/config/load-config.ts';
import type { Config } from '../../gateway/config/schema.ts';
import { UserError } from '../../platform/errors.ts';
import { Rules } from '../../routing/rules.ts';
import { liveNodes } from '../../store/monitoring/nodes.ts';
import { readSinkStates } from '../../store/outbox/sink-states.ts';
import { openRedis, type RedisAccess } from '../../store/redis/open-redis.ts';
import { Store } from '../../store/store.ts';
import { formatTime } from '../format.ts';
import { type ConfigOption, examples, type JsonOption, jsonOption } from '../options.ts';
import { print, printJson } from '../terminal.ts';

export function define(command: Command): void {
  command
    .addOption(jsonOption())
    .option('--replace', 'discard what the store holds now')
    .addHelpText('after', examples('restore /var/backups/weiche.backup', 'restore weiche.backup --replace'))
    .action(restore);
}

const MAX_LOAD_MS = 600_000;
const CONNECT_TIMEOUT_MS = 2500;

async function restoreInto(redis: RedisAccess, settings: Config, backup: CheckedBackup, replace: boolean) {
  const store = new Store(redis.connect('commands'), settings.instance);
  if (!(await redis.whenReady(store.redis, redis.managed ? MAX_LOAD_MS : CONNECT_TIMEOUT_MS))) {
    throw new UserError((await redis.durability()).detail);
  }
  const [node] = redis.managed ? [] : await liveNodes(store);
  if (node) {
    throw new UserError(
      `Weiche is running on this store (process ${node.pid} on ${node.host}). Stop every node first; a killed node still appears to run for 15 s.`,
    );
  }
  if (!replace && (await holdsData(store))) {
    throw new UserError('The store is not empty. Add --replace to discard all that it holds.');
  }
  try {
    const restored = await restoreStore(store, backup, { ...settings, replacesFeeds: replace });
    await redis.confirmDurable(store.redis);
    // The replaced data would otherwise remain in Redis's append-only file.
    if (redis.managed) await redis.rewriteLog();
    const states = await readSinkStates(store);
    const rules = new Rules(settings.routes, settings.sinks, settings.operators);
    const held = [...restored.holds].map(([sink, hold]) => ({
      sink,
      waiting: states.get(sink)?.waiting ?? 0,
      reason: inEnglish(explainHold(sink, hold, { settings, rules })),
    }));
    const { startedAt } = backup.header;
    return {
      backupStartedAt: startedAt,
      events: restored.events,
      feeds: restored.feeds,
      held,
      repeatErasuresSince: startedAt,
    };
  } catch (error) {
    throw new UserError(`The restore did not finish: ${(error as Error).message}\nMend the cause, and restore again.`);
  }
}

/** Opens Redis directly: `withServices` would refuse a store in a state that only a restore can replace. */
async function restore(path: string, options: ConfigOption & JsonOption & { replace?: boolean }): Promise<void> {
  const config = await loadConfig(options.config);
  const backup = await open(path)
    .then((file) => checkBackup(file, path))
    .catch((error: Error) => {
      throw error instanceof UserError ? error : new UserError(`${path} cannot be read: ${error.message}`);
    });
  // Starting the managed Redis acts as a lock: it fails while a gateway runs, and no gateway can start meanwhile.
  const redis = await openRedis({
    ...config,
    settings: config.redis,
    managed: 'start',
    log: pino({ level: 'silent' }),
  });
  const report = await restoreInto(redis, config, backup, options.replace === true).finally(() =>
    Promise.all([redis.close(), backup.file.close()]),
  );
  if (options.json) return printJson(report);
  const since = `${formatTime(report.backupStartedAt)} (${TIME_ZONE})`;
  print(`Restored the backup of ${since}. Events: ${report.events}. Feeds: ${report.feeds.length}.`);
  for (const { sink, waiting, reason } of report.held) print(`${sink}: ${waiting} waiting, held ${reason}.`);
  if (report.held.length > 0) print('They are held because rides may have been canceled since the backup.');
  print(`Assignments by hand made after ${since} are lost: repeat them with \`weiche assign\`.`);
  if (config.operators.some(({ confirmWithin }) => confirmWithin !== undefined)) {
    print('Confirmations and refusals given since then are lost too: ask the operators to answer again.');
  }
  print(`Erasures made after ${since} are undone: repeat them with \`weiche erase\`.`);
}
