import { coded } from '../../events/wording/reasons.ts';
import { detached } from './id-table.ts';
import { type ColumnRule, type IdKind, TABLES, UNKNOWN_ID } from './reference.ts';
import type { Row } from './row.ts';

/** Applies the rules of reference.ts, and remembers the ids that later tables may refer to. */
export class ValueChecks {
  /** The number of rows in `agency.txt`. */
  agencies = 0;
  private readonly known = new Map<IdKind, { has(id: string): boolean }>();

  /** For ids that are kept anyway, such as those of trips, so that they are not held twice. */
  provide(kind: IdKind, ids: { has(id: string): boolean }): void {
    this.known.set(kind, ids);
  }

  /** The check of a table's current row. Columns are looked up here, once, and absent optional ones cost nothing. */
  forTable(file: string, row: Row): () => void {
    const checks = Object.entries(TABLES.get(file) ?? {})
      .filter(([column, rule]) => rule.required || row.has(column))
      .map(([column, rule]) => this.forColumn(row, column, rule));
    return () => {
      for (const check of checks) check();
    };
  }

  private forColumn(row: Row, name: string, { required, type, refersTo, defines, unique }: ColumnRule): () => void {
    const [column] = row.find(name);
    const defined = defines && this.idsOf(defines);
    return () => {
      const value = row.valueIn(column);
      if (!value) {
        if (required === true || required?.(row, this.agencies)) row.warnOfMissing(name);
        return;
      }
      if (type && !type.accepts(value)) row.warn(name, type.fault);
      const kind = typeof refersTo === 'function' ? refersTo(row) : refersTo;
      if (kind && !this.known.get(kind)?.has(value)) row.warn(name, UNKNOWN_ID[kind]);
      if (!defined) return;
      if (!defined.has(value)) defined.add(detached(value));
      else if (unique) row.warn(name, coded('used_twice'));
    };
  }

  private idsOf(kind: IdKind): Set<string> {
    const known = this.known.get(kind);
    const ids = known instanceof Set ? known : new Set<string>();
    this.known.set(kind, ids);
    return ids;
  }
}
