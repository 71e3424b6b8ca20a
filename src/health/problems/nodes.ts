import { coded } from '../../events/wording/reasons.ts';
import { liveNodes, type NodeReport } from '../../store/monitoring/nodes.ts';
import type { HealthDependencies } from './dependencies.ts';
import type { Problem } from './problem.ts';

/** `rulesVersion` is that of whoever asks: a gateway's own, or for a command that of the file on disk. */
function* ofNodes(nodes: NodeReport[], rulesVersion: string): Generator<Problem> {
  const roles = nodes.flatMap((node) => node.roles);
  if (roles.length === 0) yield { code: 'not_running' };
  else if (!roles.includes('receiver')) yield { code: 'no_receiver' };
  else if (!roles.includes('worker')) yield { code: 'no_worker' };

  const outdated = nodes.find(({ changedFiles }) => changedFiles?.length);
  const differing = nodes.find((node) => node.rulesVersion && node.rulesVersion !== rulesVersion);
  if (outdated?.changedFiles) {
    const files = outdated.changedFiles.join(', ');
    yield { code: 'reload_needed', reason: coded('files_changed', { host: outdated.host, files }) };
  } else if (differing) {
    yield { code: 'rules_differ', reason: coded('other_rules', { host: differing.host, pid: differing.pid }) };
  }
}

export async function nodeProblems({ store, settings }: HealthDependencies): Promise<Problem[]> {
  return [...ofNodes(await liveNodes(store), settings.rulesVersion)];
}
