import { resolve } from 'node:path';
import { isJsonObject } from '../events/json.ts';
import type { Path, Report } from '../settings/finding.ts';
import { nearest } from '../settings/nearest.ts';
import type { Variables } from './environment.ts';
import { readText } from './read-text.ts';

const PLACEHOLDER = /(\$\$\{|\$\{[^}]*\}?)/;
const VARIABLE = /^\$\{\s*([A-Za-z_]\w*)\s*(?::-((?:(?!\$\{)[^}])*))?\}$/;
const FILE = /^\$\{file:\s*([^{}]+?)\s*\}$/;
const OPTIONAL_VARIABLE = /^\$\{\s*\w+\s*:-\}$/;

interface Context {
  variables: Variables;
  baseDir: string;
  report: Report;
}

function unsetMessage(name: string, path: Path, variables: Variables): string {
  const similar = nearest(name, Object.keys(variables), 2);
  const guess = similar ? ` (did you mean ${similar}?)` : '';
  const isSourceSecret = path[0] === 'sources' && path[2] === 'secret';
  const hint = isSourceSecret ? `; \${${name}:-} lets the source start without its secret` : '';
  return `the variable ${name} is not set in the environment or in .env${guess}${hint}`;
}

async function expand(placeholder: string, path: Path, { variables, baseDir, report }: Context): Promise<string> {
  if (placeholder === '$${') return '${';
  const fail = (message: string) => {
    report({ path, message });
    return '';
  };
  const [, file] = FILE.exec(placeholder) ?? [];
  if (file) {
    const read = await readText(resolve(baseDir, file));
    return 'text' in read ? read.text.trim() : fail(`the file ${resolve(baseDir, file)} ${read.cause}`);
  }
  const [, name, fallback] = VARIABLE.exec(placeholder) ?? [];
  // The text is not quoted: it may be part of a secret.
  if (!name) return fail('"${" must start ${VAR}, ${VAR:-default} or ${file:PATH}; write "$${" for the text itself');
  const value = variables[name]?.trim();
  return (value || (fallback ?? value)) ?? fail(unsetMessage(name, path, variables));
}

/** A copy of the parsed file with its placeholders filled in. What they yield is never searched for more. */
export async function fillIn(value: unknown, context: Context, path: Path = []): Promise<unknown> {
  if (typeof value === 'string') {
    const parts = value.split(PLACEHOLDER).map((part, index) => (index % 2 ? expand(part, path, context) : part));
    return (await Promise.all(parts)).join('');
  }
  if (Array.isArray(value)) return Promise.all(value.map((item, index) => fillIn(item, context, [...path, index])));
  if (!isJsonObject(value)) return value;
  const entries: [string, unknown][] = [];
  for (const [key, written] of Object.entries(value)) {
    const filled = await fillIn(written, context, [...path, key]);
    // Not in a route, where a key that vanished would widen what the route takes.
    const leftOut = filled === '' && path[0] !== 'routes' && OPTIONAL_VARIABLE.test(String(written));
    if (!leftOut) entries.push([key, filled]);
  }
  return Object.fromEntries(entries);
}
