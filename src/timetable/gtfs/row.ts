import { coded } from '../../events/wording/reasons.ts';
import type { CodedReason } from '../../platform/reason.ts';
import { Digest } from './digest.ts';
import { anyOf, type FileFault, InvalidFeed, quote, type Warnings } from './faults.ts';

export interface Column {
  name: string;
  index: number;
}

/** The current row of a table. One object serves all rows, so keep its values and never the row. */
export class Row {
  line = 0;
  /** Hashes each non-empty field with its column's name, so neither the order of columns nor empty ones count. */
  readonly digest = new Digest();
  /** Whether its quotes were wrong, so that its fields had to be guessed. */
  private isMended = false;
  /** How many empty fields every row so far has had beyond the header's. Some exports end each row with a comma. */
  private padding = Infinity;
  private fields: string[] = [];
  private readonly columns = new Map<string, number>();
  private readonly labels: number[] = [];

  /** Each of `required` is a column, or several that can stand in for one another. */
  constructor(
    private readonly file: string,
    header: string[],
    line: number,
    required: readonly (string | string[])[],
    private readonly warnings: Warnings,
  ) {
    header.forEach((given, index) => {
      const name = given.trim();
      const repeated = this.columns.has(name);
      if (!repeated) this.columns.set(name, index);
      this.labels.push(new Digest().addText(given, repeated ? index : 0).low);
    });
    const fault = this.headerFault(header, required);
    if (fault) throw new InvalidFeed({ file, line, fault });
  }

  load(fields: string[], line: number, isMended: boolean): void {
    this.fields = fields;
    this.isMended = isMended;
    this.padding = Math.min(this.padding, Math.max(0, fields.length - this.labels.length));
    this.line = line;
    this.digest.clear();
    for (let i = 0; i < fields.length; i++) {
      const field = fields[i];
      if (field) this.digest.addText(field, this.labels[i] ?? i);
    }
  }

  /** Empty where the table lacks the column or the row is too short. */
  get(column: string): string {
    const index = this.columns.get(column);
    return index === undefined ? '' : this.valueAt(index);
  }

  has(column: string): boolean {
    return this.columns.has(column);
  }

  /** Whether the row's fields were read as written, and are as many as the header's. */
  get isRegular(): boolean {
    return !this.isMended && this.fields.length === this.labels.length;
  }

  /**
   * A name that people will be shown. It is left out, with a warning, where a stray comma or quote may have cut it
   * short or mixed it with other columns. `inDoubt` is the caller's own reason to think so.
   */
  name(column: string, inDoubt = false): string {
    const name = this.get(column);
    const surplus = this.fields.slice(this.labels.length);
    const isShifted =
      surplus.length > this.padding ||
      surplus.some((field) => field.trim()) ||
      (this.isMended && this.fields.length < this.labels.length);
    if (!name || !(inDoubt || isShifted || name.includes('\n'))) return name;
    this.warn(column, coded('name_shifted'));
    return '';
  }

  valueIn(column: Column | undefined): string {
    return column ? this.valueAt(column.index) : '';
  }

  /** Those of the columns that the table has. In a table of millions of rows it pays to find them only once. */
  find(...names: string[]): Column[] {
    return names.map((name) => ({ name, index: this.columns.get(name) ?? -1 })).filter(({ index }) => index >= 0);
  }

  /** The first of these columns that has a value in this row. */
  filled(columns: Column[]): { name: string; value: string } | undefined {
    for (const { name, index } of columns) {
      const value = this.valueAt(index);
      if (value) return { name, value };
    }
    return undefined;
  }

  faultIn(column: string, fault: CodedReason): FileFault {
    return { file: this.file, line: this.line, column, value: this.get(column), fault };
  }

  warn(column: string, fault: CodedReason): void {
    this.warnings.add(this.faultIn(column, fault));
  }

  warnOfMissing(column: string): void {
    const fault = coded(this.has(column) ? 'value_required' : 'column_required');
    this.warnings.add({ file: this.file, line: this.line, column, fault });
  }

  private valueAt(index: number): string {
    return this.fields[index]?.trim() ?? '';
  }

  private headerFault(header: string[], required: readonly (string | string[])[]): CodedReason | undefined {
    const [first = ''] = header;
    if (first.includes('\0')) return coded('utf16');
    if (header.length === 1 && /[;\t]/.test(first.trim())) {
      return coded(first.includes(';') ? 'semicolons' : 'tabs');
    }
    const missing = required.map((names) => [names].flat()).find((names) => !names.some((n) => this.columns.has(n)));
    if (!missing) return undefined;
    const similar = header.find((given) => missing.includes(given.toLowerCase().replace(/\W/g, '')));
    const column = anyOf(missing);
    return similar
      ? coded('column_misspelled', { column, written: quote(similar) })
      : coded('column_missing', { column });
  }
}
