import { StringDecoder } from 'node:string_decoder';
import Papa from 'papaparse';
import { coded } from '../../events/wording/reasons.ts';
import type { CodedReason } from '../../platform/reason.ts';
import { InvalidFeed, type Warnings } from './faults.ts';
import { splitMisquoted } from './misquoted.ts';

/** What decoding leaves in place of bytes that are not UTF-8. */
export const GARBLED = '\uFFFD';

const SWALLOWS = coded('quote_swallows');

function countLineEnds(text: string): number {
  let count = 0;
  for (let i = text.indexOf('\n'); i !== -1; i = text.indexOf('\n', i + 1)) count++;
  return count;
}

/** Turns the chunks of a CSV file into rows, each with the line on which it starts. Blank rows are passed over. */
export class CsvRows {
  /** Whether some bytes were not UTF-8, so that the rows do not show all of the content. */
  garbled = false;
  private readonly decoder = new StringDecoder();
  private parser = this.createParser();
  private unfinished = '';
  /** How much of `unfinished` the running parser has passed on. */
  private taken = 0;
  /** Whether `unfinished` is short and all UTF-8, so that its rows need no closer look. */
  private isPlain = true;
  private afterReturn = false;
  private line = 1;
  /** The number of fields in the header. */
  private width = 0;

  constructor(
    private readonly file: string,
    private readonly maxLength: number,
    private readonly warnings: Warnings,
    private readonly onRow: (fields: string[], line: number, isMended: boolean) => void,
    /** Off for a file that may be prose, in which a stray quote is no mistake in a row. */
    private readonly mendsQuotes = true,
  ) {}

  write(chunk: Buffer): void {
    const text = this.decoder.write(chunk);
    const endsSplitLineEnd = this.afterReturn && text.startsWith('\n');
    this.afterReturn = text.endsWith('\r');
    this.parse((endsSplitLineEnd ? text.slice(1) : text).replace(/\r\n?/g, '\n'));
  }

  end(): void {
    this.parse(`${this.decoder.end()}\n`);
    while (this.unfinished) {
      this.mendFirstLine(coded('quote_unclosed'));
      this.parse('');
    }
  }

  private parse(added: string): void {
    this.unfinished = this.line === 1 ? (this.unfinished + added).replace(/^\uFEFF/, '') : this.unfinished + added;
    for (;;) {
      const isMisquoted = this.takeRows();
      const isTooLong = this.unfinished.length > this.maxLength;
      // A line whose end is in the next chunk is parsed again with that.
      if (!(isMisquoted || isTooLong) || !this.unfinished.includes('\n')) break;
      this.mendFirstLine(isMisquoted ? SWALLOWS : coded('quote_too_long', { limit: this.maxLength }));
    }
    this.refuseIfTooLong(this.unfinished);
  }

  /** Passes on the finished rows. Tells whether it stopped at one whose quotes need mending. */
  private takeRows(): boolean {
    this.taken = 0;
    this.isPlain = this.unfinished.length <= this.maxLength && !this.unfinished.includes(GARBLED);
    const { errors, meta }: Papa.ParseResult<string[]> = this.parser.parse(this.unfinished, 0, true);
    this.unfinished = this.unfinished.slice(this.taken);
    // An aborted parser stays so.
    if (meta.aborted) this.parser = this.createParser();
    return this.mendsQuotes && (meta.aborted || errors.length > 0);
  }

  /**
   * Papa Parse's own streaming neither limits the length of an unfinished row nor takes mixed line ends, so its core
   * parser is fed directly. `Papa.Parser` is exported but not documented, which is why package.json pins the version.
   */
  private createParser(): Papa.Parser {
    const step = ({ data, errors, meta }: Papa.ParseResult<string[]>) => {
      const fields = data[0] ?? [];
      const isMisquoted = errors.length > 0;
      if (isMisquoted && this.mendsQuotes) return this.parser.abort();
      const isOrdinary = this.isPlain && !isMisquoted && this.unfinished.indexOf('\n', this.taken) === meta.cursor - 1;
      this.emit(fields, isOrdinary ? 1 : this.examine(fields.join(), isMisquoted), false);
      this.taken = meta.cursor;
    };
    return new Papa.Parser({ delimiter: ',', newline: '\n', fastMode: false, step });
  }

  private emit(fields: string[], lines: number, isMended: boolean): void {
    if (fields.some((field) => field.trim())) {
      this.width ||= fields.length;
      this.onRow(fields, this.line, isMended);
    }
    this.line += lines;
  }

  /** Takes the first unfinished line as a whole row with wrong quotes. */
  private mendFirstLine(faultOtherwise: CodedReason): void {
    const line = this.unfinished.slice(0, this.unfinished.indexOf('\n'));
    this.refuseIfTooLong(line);
    const fields = this.mendsQuotes && splitMisquoted(line, this.width);
    if (!fields) throw this.invalid(faultOtherwise);
    this.emit(fields, this.examine(line, true), true);
    this.unfinished = this.unfinished.slice(line.length + 1);
  }

  /** Checks a row that may hold something unusual, and says how many lines it takes. */
  private examine(row: string, misquoted: boolean): number {
    this.refuseIfTooLong(row);
    const lines = 1 + countLineEnds(row);
    if (misquoted && lines > 1) throw this.invalid(SWALLOWS);
    if (misquoted) this.warn(coded('quote_undoubled'));
    if (row.includes(GARBLED)) {
      this.garbled = true;
      this.warn(coded('garbled'));
    }
    return lines;
  }

  private refuseIfTooLong(row: string): void {
    if (row.length <= this.maxLength) return;
    throw this.invalid(coded(row.includes('\n') ? 'quote_too_long' : 'line_too_long', { limit: this.maxLength }));
  }

  private warn(fault: CodedReason): void {
    this.warnings.add({ file: this.file, line: this.line, fault });
  }

  private invalid(fault: CodedReason): InvalidFeed {
    return new InvalidFeed({ file: this.file, line: this.line, fault });
  }
}
