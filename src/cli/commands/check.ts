import type { Command } from 'commander';
import { startupErrors } from '../../admin/doctor/startup-errors.ts';
import { ConfigError, formatDiagnostic } from '../../gateway/config/diagnostic.ts';
import { loadConfig } from '../../gateway/config/load-config.ts';
import type { Config } from '../../gateway/config/schema.ts';
import { examples, jsonOption } from '../options.ts';
import { print, printJson } from '../terminal.ts';

export function define(command: Command): void {
  command.addOption(jsonOption()).addHelpText('after', examples('check --config staging.yaml')).action(check);
}

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

async function loadStartable(file: string | undefined): Promise<Config> {
  const config = await loadConfig(file);
  const refusals = await startupErrors(config);
  if (refusals.length > 0) throw new ConfigError(refusals);
  return config;
}

/** Validates the configuration, offline. Warnings do not fail it. */
export async function check(options: { config?: string; json?: boolean }): Promise<void> {
  const config = await loadStartable(options.config).catch((error: unknown) => {
    if (options.json && error instanceof ConfigError) printJson({ valid: false, problems: error.diagnostics });
    throw error;
  });
  const { file, warnings } = config;
  const sources = Object.keys(config.sources);
  const sinks = Object.keys(config.sinks);
  const routes = config.routes.map((route) => route.name);
  const operators = config.operators.map((operator) => operator.name);
  if (options.json) return printJson({ valid: true, problems: warnings, file, sources, sinks, operators, routes });

  for (const warning of warnings) print(formatDiagnostic(warning));
  const counts = [counted(sources.length, 'source'), counted(sinks.length, 'sink')];
  if (operators.length > 0) counts.push(counted(operators.length, 'operator'));
  counts.push(counted(routes.length, 'route'));
  if (warnings.length > 0) counts.push(counted(warnings.length, 'warning'));
  print(`${file} is valid: ${counts.join(', ')}.`);
}
