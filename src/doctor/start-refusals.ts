import { relative } from 'node:path';
import type { Config } from '../config/config.ts';
import { inFileOrder, type Problem } from '../config/problem.ts';
import { readText } from '../config/read-text.ts';
import { parseYamlFile } from '../config/yaml-file.ts';
import { UserError } from '../log/user-error.ts';
import { Outbound } from '../outbound/outbound.ts';
import type { Finding, Path } from '../settings/finding.ts';

/** What `serve` would refuse although the file is valid: the files that it names, and the proxy variables. Offline. */
export async function startRefusals(config: Config): Promise<Problem[]> {
  const { baseDir, outbound, redis, tls, admin } = config;
  const findings: Finding[] = [];
  async function attempt(path: Path, step: () => unknown) {
    try {
      await step();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      findings.push({ path, message: error.message.replace(`${path.join('.')}: `, '') });
    }
  }
  const readCertificate = async (files: Config['tls']) =>
    files && (await import('../wiring/listener.ts')).readCertificate(files);

  await attempt(['outbound'], () => new Outbound({ ...outbound, ca: undefined }, baseDir));
  await attempt(['outbound', 'ca'], () => new Outbound({ ca: outbound.ca }, baseDir, {}));
  await attempt(['tls'], () => readCertificate(tls));
  await attempt(['admin', 'tls'], () => readCertificate(admin.tls));
  await attempt(
    ['redis', 'tls'],
    async () => redis && (await import('../redis/endpoint.ts')).externalEndpoint(redis, baseDir),
  );
  if (findings.length === 0) return [];
  const read = await readText(config.file);
  const { locate } = parseYamlFile(relative('', config.file), 'text' in read ? read.text : '');
  return inFileOrder(findings.map(locate));
}
