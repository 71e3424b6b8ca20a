import { createHash, hash } from 'node:crypto';
import { coded } from '../../events/wording/reasons.ts';
import { canonicalJson } from '../../platform/json.ts';
import { CsvRows } from './csv-rows.ts';
import { Digest } from './digest.ts';
import { anyOf, InvalidFeed, quote, Warnings } from './faults.ts';
import { type FeedLimits, megabytes } from './limits.ts';
import { LOCATIONS, TABLES } from './reference.ts';
import { Row } from './row.ts';
import { ValueChecks } from './value-checks.ts';
import { type Entry, readEntry } from './zip-entry.ts';

export type FileDigests = [file: string, digest: string][];

export function fingerprintOf(files: FileDigests): string {
  const parts = files.map(([file, digest]) => `${file}\0${digest}`);
  return hash('sha256', parts.sort().join('\0'));
}

/** Reads a feed's files, and digests each on the way, so that the fingerprint needs no second pass. */
export class FeedReader {
  readonly checks = new ValueChecks();
  private readonly digests = new Map<string, string>();

  constructor(
    private readonly files: ReadonlyMap<string, Entry>,
    readonly limits: FeedLimits,
    readonly warnings: Warnings,
  ) {}

  has(file: string): boolean {
    return this.files.has(file);
  }

  /** A row takes at least a character and a line end. It spares a small feed the buffers of a large one. */
  maxRowsOf(file: string): number {
    return Math.ceil((this.files.get(file)?.record.uncompressedSize ?? 0) / 2);
  }

  /** The rejection for files that are missing. It names one that was probably meant, such as `stops.csv`. */
  missing(names: (string | string[])[]): InvalidFeed {
    const stemOf = (name: string) => name.toLowerCase().split('.')[0]?.trim();
    const misnamed = [...this.files.keys()].find((name) => names.flat().map(stemOf).includes(stemOf(name)));
    const files = names.map(anyOf).reduce((first, second) => coded('listing', { first, second }));
    const fault = coded(names.length > 1 ? 'files_missing' : 'file_missing', { files });
    return new InvalidFeed(misnamed ? coded('file_misnamed', { fault, name: quote(misnamed) }) : fault);
  }

  /** Checks each row's values, calls `onRow` for it, and counts the rows. A table that is absent has none. */
  async table(
    file: string,
    required: (string | string[])[],
    onRow: (row: Row) => void,
    { maxRows = this.limits.tableRows, warnings = this.warnings } = {},
  ): Promise<number> {
    const entry = this.files.get(file);
    if (!entry) return 0;
    const digest = new Digest();
    const orderMayMatter = !TABLES.has(file);
    let row: Row | undefined;
    let checkValues = () => {};
    let count = 0;
    const onFields = (fields: string[], line: number, isMended: boolean) => {
      if (!row) {
        row = new Row(file, fields, line, required, warnings);
        checkValues = this.checks.forTable(file, row);
        // An unknown file may be prose, whose first line is content like any other.
        if (orderMayMatter) for (const name of fields) digest.addText(name);
        return;
      }
      if (++count > maxRows) throw new InvalidFeed({ file, line, fault: coded('too_many_rows', { limit: maxRows }) });
      row.load(fields, line, isMended);
      if (orderMayMatter) row.digest.addText('', count);
      digest.add(row.digest);
      checkValues();
      onRow(row);
    };
    const csv = new CsvRows(file, this.limits.lineLength, warnings, onFields, TABLES.has(file));
    await readEntry(entry, (chunk) => csv.write(chunk));
    csv.end();
    this.digests.set(file, `${count}:${digest}:${csv.garbled ? entry.record.crc32 : ''}`);
    return count;
  }

  async geojson(file: string): Promise<unknown> {
    const entry = this.files.get(file);
    if (!entry) return undefined;
    if (entry.record.uncompressedSize > this.limits.geojsonBytes) {
      throw new InvalidFeed({ file, fault: coded('entry_too_large', { limit: megabytes(this.limits.geojsonBytes) }) });
    }
    const chunks: Buffer[] = [];
    await readEntry(entry, (chunk) => chunks.push(chunk));
    try {
      const value: unknown = JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)));
      this.digests.set(file, hash('sha256', canonicalJson(value, 'features')));
      return value;
    } catch (error) {
      throw new InvalidFeed({ file, fault: coded('invalid_json', { message: (error as Error).message }) });
    }
  }

  /** Reads tables of which only the values are checked and the ids are kept, unless that has been done. */
  async check(...files: string[]): Promise<void> {
    for (const file of files) if (!this.digests.has(file)) await this.table(file, [], () => {}, { maxRows: Infinity });
  }

  /** Reads the files that nothing has asked for, and gives the digest of each file. */
  async finish(): Promise<FileDigests> {
    await this.check(...TABLES.keys());
    if (!this.digests.has(LOCATIONS)) await this.geojson(LOCATIONS);
    for (const [file, entry] of this.files) if (!this.digests.has(file)) await this.digestUnknown(file, entry);
    return [...this.digests].map(([file, digest]) => [file.toLowerCase(), digest]);
  }

  /** A file outside the specification counts as a table if it reads as one, else by its bytes. */
  private async digestUnknown(file: string, entry: Entry): Promise<void> {
    try {
      if (/\.(txt|csv)$/i.test(file)) {
        await this.table(file, [], () => {}, { maxRows: Infinity, warnings: new Warnings() });
        return;
      }
    } catch (error) {
      if (!(error instanceof InvalidFeed)) throw error;
    }
    const bytes = createHash('sha256');
    await readEntry(entry, (chunk) => bytes.update(chunk));
    this.digests.set(file, bytes.digest('hex'));
  }
}
