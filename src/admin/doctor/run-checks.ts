import { pino } from 'pino';
import type { Config } from '../../gateway/config/schema.ts';
import { hasRides } from '../../intake/sources/registry.ts';
import { UserError } from '../../platform/errors.ts';
import { Outbound } from '../../platform/outbound/outbound.ts';
import { feedsIn } from '../../timetable/feeds/feed.ts';
import { apiChecks, firstRunCheck } from './api-checks.ts';
import { type Check, failed, type Result, runCheck } from './check.ts';
import { conditionCheck } from './condition-check.ts';
import { listenCheck, publicUrlCheck } from './gateway-checks.ts';
import { certificateCheck, configurationCheck, dataDirCheck, secretCheck } from './local-checks.ts';
import { redisCheck } from './redis-check.ts';
import { publishedFeedCheck, sinkCheck } from './sink-checks.ts';

/**
 * If the `outbound` settings cannot be used, the other checks should still run. So this tries again without the
 * private certificate authorities, and then also without the proxy variables, and collects the errors.
 */
function usableOutbound({ outbound: settings, baseDir }: Config): { outbound: Outbound; errors: Set<string> } {
  const errors = new Set<string>();
  const withoutCa = { ...settings, ca: undefined };
  for (const each of [settings, withoutCa]) {
    try {
      return { outbound: new Outbound(each, baseDir), errors };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      errors.add(error.message);
    }
  }
  return { outbound: new Outbound(withoutCa, baseDir, {}), errors };
}

/** Starts all checks side by side. None rejects, and none takes longer than `limitMs`. */
export function runChecks(config: Config, limitMs: number): Promise<Result[]>[] {
  const log = pino({ level: 'silent' });
  const { outbound, errors } = usableOutbound(config);
  const feeds = [...feedsIn(config).values()];
  const hasFeed = (source: string) => feeds.some(({ settings }) => settings.source === source);
  const checks: Check[] = [
    configurationCheck(config),
    dataDirCheck(config),
    certificateCheck('tls', config.tls),
    certificateCheck('admin.tls', config.admin.tls),
    {
      name: 'outbound',
      run: () =>
        [...errors].map((error) =>
          failed(`${error.replace(/\.$/, '')}. Until that is fixed, the other checks run without it.`),
        ),
    },
    redisCheck(config, log),
    listenCheck(config),
    ...(config.publicUrl ? [publicUrlCheck(config.publicUrl, outbound)] : []),
    ...Object.entries(config.sources).flatMap(([name, source]) => [
      secretCheck(name, source),
      ...(hasRides(source) && source.api ? apiChecks(name, source.api, hasFeed(name), outbound) : []),
      ...(hasRides(source) ? [firstRunCheck(name, source.reconcile, config)] : []),
    ]),
    ...Object.entries(config.sinks).map(([name, settings]) =>
      sinkCheck(settings, { ...config, name, outbound, log, requestFeedRefresh: async () => {} }),
    ),
    ...feeds.map(publishedFeedCheck),
    conditionCheck(config),
  ];
  return checks.map((check) => runCheck(check, limitMs));
}
