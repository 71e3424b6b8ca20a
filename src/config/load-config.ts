import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { JsonObject } from '../events/json.ts';
import { compileRoute } from '../routing/compile-route.ts';
import type { Finding, Path } from '../settings/finding.ts';
import type { Config } from './config.ts';
import { lendToLibraries, readDotenv, withRealEnvironment } from './environment.ts';
import { ConfigError, fileError } from './problem.ts';
import { readText } from './read-text.ts';
import { configSchema, type Settings } from './schema.ts';
import { fillIn } from './variables.ts';
import { parseYamlFile } from './yaml-file.ts';

const DEFAULT_FILES = ['weiche.yaml', 'config/weiche.yaml'];
const DEFAULT_PERSONAL_DATA_RETENTION = 7 * 86_400_000;

function defaultFile(): string {
  const found = DEFAULT_FILES.find((file) => existsSync(file));
  if (found) return found;
  throw fileError('weiche.yaml', `found neither ${DEFAULT_FILES.join(' nor ')}; use --config FILE, or "weiche init"`);
}

/** Top-level `x-…` keys only hold anchors, and a heading with nothing below it says nothing. */
function settingsOf(document: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(document).filter(([key, value]) => !key.startsWith('x-') && value !== null));
}

function withAbsolutePaths(settings: Settings, baseDir: string): Settings {
  const absolute = (tls: Settings['tls']) =>
    tls && { cert: resolve(baseDir, tls.cert), key: resolve(baseDir, tls.key) };
  return {
    ...settings,
    dataDir: resolve(baseDir, settings.dataDir),
    tls: absolute(settings.tls),
    admin: { ...settings.admin, tls: absolute(settings.admin.tls) },
  };
}

/** Reads and checks the configuration, offline. Throws a `ConfigError` that holds every mistake. */
export async function loadConfig(given: string | undefined): Promise<Config> {
  const file = given ?? defaultFile();
  const baseDir = dirname(resolve(file));
  const read = await readText(file);
  if ('cause' in read) throw fileError(file, `this file ${read.cause}`);
  const yaml = parseYamlFile(file, read.text);
  const dotenv = await readDotenv(join(dirname(file), '.env'));

  const findings: Finding[] = [];
  const variables = withRealEnvironment(dotenv);
  const written = await fillIn(settingsOf(yaml.value), { variables, baseDir, report: (found) => findings.push(found) });
  const parsed = configSchema.safeParse(written);
  for (const { path, message } of parsed.error?.issues ?? []) findings.push({ path: path as Path, message });

  const problems = [...yaml.problems, ...findings.map(yaml.locate)].sort(
    (a, b) => a.line - b.line || a.column - b.column,
  );
  if (!parsed.success || problems.some(({ severity }) => severity === 'error')) throw new ConfigError(problems);

  lendToLibraries(dotenv);
  const { retention, personalDataRetention = Math.min(retention, DEFAULT_PERSONAL_DATA_RETENTION) } = parsed.data;
  return {
    ...withAbsolutePaths(parsed.data, baseDir),
    file: resolve(file),
    baseDir,
    personalDataRetention,
    routes: parsed.data.routes.map(compileRoute),
    warnings: problems,
  };
}
