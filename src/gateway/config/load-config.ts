import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { type ConfigIssue, under } from '../../platform/config-issue.ts';
import type { JsonObject } from '../../platform/json.ts';
import { canonicalJson } from '../../platform/json.ts';
import { DAY_MS } from '../../platform/time-units.ts';
import { compileOperator, compileRoute } from '../../routing/compile-route.ts';
import { checkBoards } from './check-boards.ts';
import { checkGenericSources } from './check-generic-sources.ts';
import { checkReferences } from './check-references.ts';
import { checkSplits } from './check-splits.ts';
import { ConfigError, fileError, inFileOrder } from './diagnostic.ts';
import { exportToLibraries, readDotenv, withRealEnvironment } from './environment.ts';
import { parseAndExplain } from './explain-issues.ts';
import { hashFiles } from './loaded-files.ts';
import { partialConfigOf, vocabularyOf } from './partial-config.ts';
import { applySubstitutions, filesOf, type Substitution, substitute } from './placeholders.ts';
import { readText } from './read-text.ts';
import { respellChoices } from './respell-choices.ts';
import { type Config, configSchema, type Settings } from './schema.ts';
import { reportWarnings } from './warnings.ts';
import { parseYamlFile } from './yaml-file.ts';

const DEFAULT_FILES = ['weiche.yaml', 'config/weiche.yaml'];
const DEFAULT_PERSONAL_DATA_RETENTION_MS = 7 * DAY_MS;

function defaultFile(): string {
  const found = DEFAULT_FILES.find((file) => existsSync(file));
  if (found) return found;
  throw fileError('weiche.yaml', `found neither ${DEFAULT_FILES.join(' nor ')}; use --config FILE, or "weiche init"`);
}

/** Drops the top-level `x-…` keys, which only hold anchors, and top-level keys without a value. */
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

/** Reads and checks the configuration, offline. Throws a `ConfigError` that holds every error. */
export async function loadConfig(given: string | undefined): Promise<Config> {
  const file = given ?? defaultFile();
  const baseDir = dirname(resolve(file));
  // Hashed before they are read, so that a change in between counts as not loaded.
  const files = await hashFiles([resolve(file), join(baseDir, '.env')]);
  const read = await readText(file);
  if ('cause' in read) throw fileError(file, `this file ${read.cause}`);
  const yaml = parseYamlFile(file, read.text);
  const dotenv = await readDotenv(join(dirname(file), '.env'));

  const substitutions: Substitution[] = [];
  const variables = withRealEnvironment(dotenv);
  const substituted = await substitute(settingsOf(yaml.value), { variables, baseDir, substitutions });
  const written = respellChoices(configSchema, substituted) as JsonObject;

  const issues: ConfigIssue[] = [];
  const report = (issue: ConfigIssue) => issues.push(issue);
  const settings = parseAndExplain(configSchema, written, report);
  const partial = partialConfigOf(written);
  checkReferences(partial, report);
  const vocabulary = vocabularyOf(partial);
  const operators = partial.operators.map(({ settings, path }) => ({
    route: compileOperator(settings, vocabulary, under(report, ...path)),
    path,
  }));
  const routes = partial.routes.map(({ settings, path }) => ({
    route: compileRoute(settings, vocabulary, under(report, ...path)),
    settings,
    path,
  }));
  checkGenericSources(partial, vocabulary.genericSources, routes, report);
  checkSplits(
    partial.sources.map(({ name }) => name),
    operators,
    routes,
    report,
  );
  if (settings) checkBoards(settings, { operators, routes }, vocabulary.kinds, report);
  if (settings) reportWarnings(settings, partial, { operators, routes }, vocabulary.kinds, report);

  const diagnostics = inFileOrder([...yaml.diagnostics, ...applySubstitutions(issues, substitutions).map(yaml.locate)]);
  // Warnings are left out while there are errors, which often cause them: no route reaches a sink that is misspelt.
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  if (!settings || errors.length > 0) throw new ConfigError(errors);

  exportToLibraries(dotenv);
  const { retention, personalDataRetention = Math.min(retention, DEFAULT_PERSONAL_DATA_RETENTION_MS) } = settings;
  return {
    ...withAbsolutePaths(settings, baseDir),
    file: resolve(file),
    baseDir,
    personalDataRetention,
    operators: operators.map(({ route }) => route),
    routes: routes.map(({ route }) => route),
    rulesVersion: hash('sha256', canonicalJson([settings.operators, settings.routes])).slice(0, 16),
    files: { ...files, ...(await hashFiles(filesOf(substitutions, baseDir))) },
    warnings: diagnostics,
  };
}
