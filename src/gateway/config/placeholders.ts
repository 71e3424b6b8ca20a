import { resolve } from 'node:path';
import type { ConfigIssue, Path } from '../../platform/config-issue.ts';
import { isJsonObject } from '../../platform/json.ts';
import { nearest } from '../../platform/suggestions.ts';
import type { Variables } from './environment.ts';
import { IN_TYPOGRAPHIC_QUOTES, readText } from './read-text.ts';

const MIN_SECRET_LENGTH = 6;
const PLACEHOLDER = /(\$\$\{|\$\{[^}]*\}?)/;
const VARIABLE = /^\$\{\s*([A-Za-z_]\w*)\s*(?::-((?:(?!\$\{)[^}])*))?\}$/;
const FILE = /^\$\{file:\s*([^{}]+?)\s*\}$/;
const OPTIONAL_VARIABLE = /^\$\{\s*\w+\s*:-\}$/;

/** What became of one placeholder: a value or an error. */
export type Substitution = { path: Path; placeholder: string } & ({ value: string } | { error: string });

interface Context {
  variables: Variables;
  baseDir: string;
  /** Every placeholder is recorded here. */
  substitutions: Substitution[];
}

function unsetMessage(name: string, path: Path, variables: Variables): string {
  const similar = nearest(name, Object.keys(variables), Math.min(2, name.length / 4));
  const guess = similar ? ` (did you mean ${similar}?)` : '';
  const isSourceSecret = path[0] === 'sources' && path[2] === 'secret';
  const hint = isSourceSecret ? `; \${${name}:-} lets the source start without its secret` : '';
  return `the variable ${name} is not set in the environment or in .env${guess}${hint}`;
}

async function lookUp(placeholder: string, path: Path, { variables, baseDir }: Context) {
  const [, file] = FILE.exec(placeholder) ?? [];
  if (file) {
    const read = await readText(resolve(baseDir, file));
    return 'text' in read ? { value: read.text.trim() } : { error: `the file ${resolve(baseDir, file)} ${read.cause}` };
  }
  const [, name, fallback] = VARIABLE.exec(placeholder) ?? [];
  // The text is not quoted: it may be part of a secret.
  if (!name)
    return { error: '"${" must start ${VAR}, ${VAR:-default} or ${file:PATH}; write "$${" for the text itself' };
  const given = variables[name]?.trim();
  if (given && IN_TYPOGRAPHIC_QUOTES.test(given))
    return { error: `the typographic quotes around ${name}'s value would be part of it; use plain ones` };
  const value = given || (fallback ?? given);
  return value === undefined ? { error: unsetMessage(name, path, variables) } : { value };
}

async function expand(placeholder: string, path: Path, context: Context): Promise<string> {
  if (placeholder === '$${') return '${';
  const found = await lookUp(placeholder, path, context);
  context.substitutions.push({ path, placeholder, ...found } as Substitution);
  return found.value ?? '';
}

/** A copy of the parsed file with its placeholders filled in. Substituted values are not scanned for placeholders. */
export async function substitute(value: unknown, context: Context, path: Path = []): Promise<unknown> {
  if (typeof value === 'string') {
    // `$NAME` without braces would be used literally. As a secret, it would make every signature fail.
    if (value.startsWith('$') && context.variables[value.slice(1)] !== undefined)
      context.substitutions.push({ path, placeholder: value, error: `a variable needs braces: \${${value.slice(1)}}` });
    const parts = value.split(PLACEHOLDER).map((part, index) => (index % 2 ? expand(part, path, context) : part));
    return (await Promise.all(parts)).join('');
  }
  if (Array.isArray(value)) return Promise.all(value.map((item, index) => substitute(item, context, [...path, index])));
  if (!isJsonObject(value)) return value;
  const entries: [string, unknown][] = [];
  for (const [key, written] of Object.entries(value)) {
    const filled = await substitute(written, context, [...path, key]);
    // An empty `${VAR:-}` removes its key, except in a route or an operator, which would then take more events.
    const leftOut =
      filled === '' && path[0] !== 'routes' && path[0] !== 'operators' && OPTIONAL_VARIABLE.test(String(written));
    if (!leftOut) entries.push([key, filled]);
  }
  return Object.fromEntries(entries);
}

const startsWith = (path: Path, start: Path) => start.every((step, index) => path[index] === step);

/**
 * Adds the placeholders' own errors, and drops the issues that merely follow from them.
 * Where a message quotes a substituted value, which may be a secret, it shows the placeholder instead.
 */
export function applySubstitutions(
  issues: readonly ConfigIssue[],
  substitutions: readonly Substitution[],
): ConfigIssue[] {
  const errors = substitutions.flatMap((substitution) =>
    'error' in substitution ? [{ path: substitution.path, message: substitution.error }] : [],
  );
  const independent = issues.filter(
    ({ path, inKey }) => inKey || !errors.some((error) => startsWith(path, error.path)),
  );
  const redacted = independent.map((issue) => {
    let { message } = issue;
    for (const substitution of substitutions) {
      if (
        !(
          'value' in substitution &&
          (startsWith(issue.path, substitution.path) || startsWith(substitution.path, issue.path))
        )
      )
        continue;
      const { value } = substitution;
      const placeholder = substitution.placeholder.replace(/:-.+\}$/s, '}');
      if (value.length >= MIN_SECRET_LENGTH) message = message.replaceAll(value, () => placeholder);
      else message = message.replaceAll(`"${value}"`, () => `"${placeholder}"`);
    }
    return { ...issue, message };
  });
  return [...errors, ...redacted];
}

/** The files that `${file:PATH}` placeholders have read. */
export function filesOf(substitutions: readonly Substitution[], baseDir: string): string[] {
  return substitutions
    .flatMap(({ placeholder }) => FILE.exec(placeholder)?.[1] ?? [])
    .map((file) => resolve(baseDir, file));
}
