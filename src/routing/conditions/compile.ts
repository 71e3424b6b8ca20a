import { Environment, EvaluationError, ParseError, type ParseResult } from '@marcbachmann/cel-js';
import type { WeicheEvent } from '../../events/event.ts';
import { coded } from '../../events/wording/reasons.ts';
import type { Report } from '../../platform/config-issue.ts';
import type { Match } from '../route.ts';
import { checkFields, type Scope } from './check-fields.ts';
import { fieldsOfKinds } from './event-kinds.ts';
import { type FieldUse, fieldUses, requiredText } from './field-uses.ts';
import { Field, type Fields } from './fields.ts';
import { inputReader, type TextFilter, textFilter } from './input.ts';
import { callingRe2, checkPatterns, withRe2 } from './matches.ts';

const OPTIONS = { homogeneousAggregateLiterals: false };
const CEL_NAMES = new Set([
  'cel',
  'google',
  'int',
  'uint',
  'double',
  'string',
  'bool',
  'bytes',
  'list',
  'map',
  'null_type',
]);

// Types are checked once, at load. Evaluation takes plain objects, which `inputReader` has given those types.
const untyped = withRe2(new Environment({ ...OPTIONS, unlistedVariablesAreDyn: true }));
const strict = withRe2(new Environment(OPTIONS)).registerOperator(
  'int == double',
  (whole: bigint, other: number) => Number(whole) === other,
);

type CelSchema = { [name: string]: string | CelSchema };

function celSchema(fields: Fields): CelSchema {
  return Object.fromEntries(
    Object.entries(fields).map(([name, inner]) => [name, inner instanceof Field ? inner.type : celSchema(inner)]),
  );
}

function typeMistake(text: string, fields: Fields): string | undefined {
  const typed = strict.clone();
  for (const [name, type] of Object.entries(celSchema(fields)))
    typed.registerVariable(typeof type === 'string' ? { name, type } : { name, schema: type });
  const { error, type } = typed.check(text);
  if (error)
    return `${error.summary.replace('no such overload', 'these types do not go together')} in "${partOf(text, error)}"`;
  return type === 'bool' || type === 'dyn' ? undefined : 'a condition must be true or false, as a comparison is';
}

function partOf(text: string, { range }: { range?: { start: number; end: number } }): string {
  return text.slice(range?.start, range?.end);
}

function parse(text: string, report: Report): ParseResult | undefined {
  try {
    return untyped.parse(text);
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    const where = error.range ? ` at character ${error.range.start + 1}` : '';
    const hint = /[^=!<>]=[^=]|<>|\s(and|or|not)\s|[\u2018-\u201e]/i.test(text)
      ? '; CEL has ==, !=, &&, || and !, and plain quotes'
      : '';
    report({ path: [], message: `not a valid condition${where}: ${error.summary}${hint}` });
    return undefined;
  }
}

/** The library's own message may quote a value, so the reason is made of its code and the condition's text. */
function failure(text: string, error: unknown): Match {
  let reason = coded(error ? 'when_bad_value' : 'when_not_boolean');
  if (error instanceof EvaluationError) {
    const part = partOf(text, error.node ?? error);
    reason =
      error.code === 'no_such_key'
        ? coded('when_missing_field', { part })
        : coded('when_error', { code: error.code, part });
  }
  return { matches: false, failed: true, reason };
}

/** Undefined where a mistake was reported that leaves nothing to evaluate. */
export function compileCondition(
  written: string,
  scope: Scope,
  report: Report,
): { test(event: WeicheEvent): Match; uses: FieldUse[]; filter?: TextFilter } | undefined {
  const ast = parse(written, report)?.ast;
  if (!ast) return undefined;
  // A route for unknown types alone is typed like any known event.
  const kinds = scope.taken.length > 0 ? scope.taken : scope.all;
  const fields = fieldsOfKinds(kinds);
  const uses = fieldUses(ast).filter(({ path }) => !CEL_NAMES.has(path[0] ?? ''));
  if (!checkFields(uses, fields, scope, report)) return undefined;
  const message = typeMistake(written, fields);
  if (message) report({ path: [], message });
  checkPatterns(ast, report);

  const evaluate = untyped.parse(callingRe2(written, ast));
  const inputOf = inputReader(fields, uses);
  const mismatch: Match = { matches: false, reason: coded('when_false', { condition: written.replace(/\s+/g, ' ') }) };
  const test = (event: WeicheEvent): Match => {
    try {
      const result: unknown = evaluate(inputOf(event));
      if (typeof result === 'boolean') return result ? { matches: true } : mismatch;
      return failure(written, undefined);
    } catch (error) {
      return failure(written, error);
    }
  };
  const required = requiredText(ast);
  return { test, uses, filter: required && textFilter(fields, required) };
}
