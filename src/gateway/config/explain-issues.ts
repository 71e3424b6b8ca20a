import * as z from 'zod';
import { type ConfigIssue, formatPath, type Path, type Report } from '../../platform/config-issue.ts';
import { valueAt } from '../../platform/json.ts';
import { nearest, suggestion } from '../../platform/suggestions.ts';

// Turns zod's issues into messages for people. None of them quotes a value, since any value may be a secret.

type ZodIssue = z.core.$ZodIssue;
/** `meant` is the right name for an unknown key. */
type Explained = ConfigIssue & { meant?: string };

const MISSING = 'is required';
const NO_BRANCH_FITS = 'has none of the allowed forms';
const MAPPING = 'keys and values ("key: value")';
const FORMS: Record<string, string> = {
  string: 'text',
  object: MAPPING,
  record: MAPPING,
  array: 'a list',
  boolean: 'true or false',
  int: 'a whole number',
  number: 'a number',
};

/**
 * Only the error map sees the schema of an object with unknown keys. It records the known keys here, under the issue's
 * `keys` array, which is the same array in the issue that zod returns.
 */
const objectsByUnknownKeys = new WeakMap<string[], { known: string[]; given: unknown }>();

function choice(input: unknown, values: readonly unknown[]): string {
  const names = values.map(String);
  const meant = typeof input === 'string' ? nearest(input, names) : undefined;
  return `expected ${names.length > 1 ? 'one of ' : ''}${names.join(', ')}${meant ? `; did you mean "${meant}"?` : ''}`;
}

/** zod asks this only where the schema brings no message of its own. */
const wording: z.core.$ZodErrorMap = (issue) => {
  const { input } = issue;
  if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject)
    objectsByUnknownKeys.set(issue.keys, { known: Object.keys(issue.inst.shape), given: input });
  if (issue.code === 'invalid_union' && issue.inst instanceof z.ZodDiscriminatedUnion) {
    const { discriminator } = issue.inst.def;
    const given = valueAt(input, discriminator);
    const choices = choice(given, [...(issue.inst._zod.propValues[discriminator] ?? [])]);
    return given === undefined ? `${MISSING}; ${choices}` : choices;
  }
  if (input === undefined) return MISSING;
  if (issue.code === 'invalid_union') return NO_BRANCH_FITS;
  if (issue.code === 'invalid_value') return choice(input, issue.values);
  if (issue.code !== 'invalid_type') return undefined;
  if (input === null) return 'has no value (one that starts with "#" or "&" needs quotes)';
  const needsQuotes = issue.expected === 'string' && typeof input !== 'object';
  return `expected ${FORMS[issue.expected] ?? issue.expected}${needsQuotes ? '; put it in quotes' : ''}`;
};

function unknownKey(key: string, keys: string[], path: Path): Explained {
  const { known = [], given } = objectsByUnknownKeys.get(keys) ?? {};
  const where = path.length > 0 ? ` in ${formatPath(path)}` : '';
  const meant = nearest(key, known);
  // In `{password: ab,cd}` and `{password:abcd}`, YAML takes part of a secret for a key without a value.
  const message =
    valueAt(given, key) === null && !meant
      ? `unknown key without a value${where}; put a space after each colon, and quotes around a value with a comma`
      : `unknown key "${key}"${where}${suggestion(key, known)}`;
  return { path: [...path, key], inKey: true, message, meant };
}

/** Whether a union's branch was refused for being another form altogether, such as a list for a text. */
function isOtherForm(issues: ZodIssue[]): boolean {
  return issues.some(
    (issue) =>
      issue.path.length === 0 &&
      (issue.code === 'invalid_type' ||
        (issue.code === 'invalid_value' && issue.values.every((value) => typeof value !== 'string')) ||
        (issue.code === 'invalid_union' && issue.errors.length > 0 && issue.errors.every(isOtherForm))),
  );
}

function explainUnion(issue: z.core.$ZodIssueInvalidUnion, path: Path): Explained[] {
  const [closest] = issue.errors.filter((branch) => !isOtherForm(branch)).sort((a, b) => a.length - b.length);
  const hasOwnMessage = issue.message !== NO_BRANCH_FITS;
  const isAboutKeys = closest?.some((inner) => inner.path.length > 0 || inner.code === 'unrecognized_keys');
  if (closest && (isAboutKeys || !hasOwnMessage)) return explain(closest, path);
  if (hasOwnMessage) return [{ path, message: issue.message }];
  // Many settings take one value or a list. "Or a list" would only lengthen the message.
  const forms = new Set(issue.errors.flatMap((branch) => explain(branch, path)).map(({ message }) => message));
  if (forms.size > 1) forms.delete(`expected ${FORMS.array}`);
  return [{ path, message: [...forms].join(', or ').replaceAll('or expected', 'or') }];
}

function explain(issues: readonly ZodIssue[], parent: Path): Explained[] {
  return issues.flatMap((issue): Explained[] => {
    const path = [...parent, ...(issue.path as Path)];
    if (issue.code === 'invalid_union') return explainUnion(issue, path);
    if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => unknownKey(key, issue.keys, path));
    if (issue.code === 'invalid_key')
      return [{ path, inKey: true, message: `${formatPath(path)}: ${issue.issues[0]?.message}` }];
    return [{ path, message: issue.message }];
  });
}

function isAbsent(root: unknown, path: Path): boolean {
  const parent = path.slice(0, -1).reduce((value: unknown, step) => Object(value)[step], root);
  const key = path.at(-1);
  return typeof key === 'string' && typeof parent === 'object' && parent !== null && !(key in parent);
}

export function parseAndExplain<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  report: Report,
): z.output<Schema> | undefined {
  const parsed = schema.safeParse(value, { error: wording });
  const issues = explain(parsed.error?.issues ?? [], []);
  const misspelt = issues.flatMap(({ path, meant }) => (meant ? [formatPath([...path.slice(0, -1), meant])] : []));
  for (const issue of issues) {
    const absent = isAbsent(value, issue.path);
    // A misspelt key is one error, not an unknown key and a missing one.
    if (absent && misspelt.includes(formatPath(issue.path))) continue;
    // A schema's own message, "expected …", does not say that the key is missing.
    const needsPrefix = absent && issue.message.startsWith('expected');
    report(needsPrefix ? { ...issue, message: `${MISSING}; ${issue.message}` } : issue);
  }
  return parsed.data;
}
