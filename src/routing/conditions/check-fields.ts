import { canonicalType } from '../../events/event-types.ts';
import type { Report } from '../../platform/config-issue.ts';
import { nearest, suggestion } from '../../platform/suggestions.ts';
import type { EventKind } from './event-kinds.ts';
import type { FieldUse } from './field-uses.ts';
import { Field, type Fields, fieldAt, fieldPaths } from './fields.ts';

/** What a condition is checked against. */
export interface Scope {
  /** The kinds of event that its route takes. */
  taken: readonly EventKind[];
  /** The kinds of event of all sources. */
  all: readonly EventKind[];
}

const distinct = (names: string[]) => [...new Set(names)];

function unknownField({ path }: FieldUse, fields: Fields, { all }: Scope): string {
  const written = path.join('.');
  const elsewhere = all.find((kind) => fieldAt(kind.fields, path));
  if (elsewhere)
    return `no event that this route takes has ${written}; ${elsewhere.type} from ${elsewhere.source} does`;
  const known = fieldPaths(fields);
  const lastOf = (name: string) => name.slice(name.lastIndexOf('.') + 1);
  const last = lastOf(written);
  // The right name may stand at another depth, or under another variable.
  const similar = nearest(last, known.map(lastOf)) ?? known.map(lastOf).find((name) => name.startsWith(last));
  const meant = nearest(written, known, 2) ?? known.find((name) => lastOf(name) === similar);
  const hint = path[0] === 'data' ? ` (an undocumented field is read as raw.${written})` : '';
  return `unknown field ${written}${hint}${meant ? `; did you mean "${meant}"?` : ''}`;
}

/** A comparison with a value that the field never has would be false for ever, in silence. */
function impossibleValue(path: string, value: string, field: Field, { all, taken }: Scope): string | undefined {
  if (path === 'event.type') {
    if (taken.some(({ isGeneric }) => isGeneric)) return undefined;
    const types = distinct(all.map((kind) => kind.type));
    const meant = types.includes(value) ? undefined : nearest(canonicalType(value), types, 2);
    return meant && `event.type is never "${value}"; did you mean "${meant}"?`;
  }
  const values = path === 'event.source' ? distinct(all.map((kind) => kind.source)) : field.options.values;
  if (!values || values.includes(value)) return undefined;
  const shortened = values.find((known) => value.toLowerCase().startsWith(known));
  return `${path} is never "${value}"${suggestion(shortened ?? value, values)}`;
}

/** Names the kinds by source where a source lacks the field altogether, else by type. */
function nameKinds(lacking: readonly EventKind[], taken: readonly EventKind[]): string {
  const hasIt = (source: string) => taken.some((kind) => kind.source === source && !lacking.includes(kind));
  const names = distinct(lacking.map(({ source, type }) => (hasIt(source) ? type : `the source ${source}`)));
  return names.slice(0, 4).join(', ') + (names.length > 4 ? ' and others' : '');
}

function warnOfLackingFields(uses: readonly FieldUse[], { taken }: Scope, report: Report): void {
  // A condition that tests the event's type or source is assumed to guard its fields that way.
  if (uses.some(({ path }) => path[0] === 'event' && (path[1] === 'type' || path[1] === 'source'))) return;
  const lacks = (kind: EventKind, { path }: FieldUse) => !fieldAt(kind.fields, path);
  const unguarded = taken.filter((kind) => !uses.some((use) => use.tested && lacks(kind, use)));
  for (const use of uses.filter(({ path }) => path[0] !== 'raw')) {
    const lacking = unguarded.filter((kind) => lacks(kind, use));
    if (lacking.length === 0) continue;
    const field = use.path.join('.');
    const lookUp =
      use.path[0] === 'ride' ? ' (stops, lines and times come from `api` and a gtfs sink with `source`)' : '';
    report({
      path: [],
      warning: true,
      message:
        `${field} is missing for ${nameKinds(lacking, taken)}${lookUp}, where the condition would fail and raise ` +
        `an alarm; narrow "from" or "events", or ask has(${field}) first`,
    });
  }
}

/** Returns whether every field exists. */
export function checkFields(uses: readonly FieldUse[], fields: Fields, scope: Scope, report: Report): boolean {
  const known = uses.filter((use) => {
    const field = fieldAt(fields, use.path);
    if (!field) report({ path: [], message: unknownField(use, fields, scope) });
    for (const value of use.comparedWith) {
      const message = field instanceof Field && impossibleValue(use.path.join('.'), value, field, scope);
      if (message) report({ path: [], message });
    }
    return field;
  });
  warnOfLackingFields(known, scope, report);
  return known.length === uses.length;
}
