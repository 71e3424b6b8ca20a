import { coded } from '../../events/wording/reasons.ts';
import { Digest } from './digest.ts';
import type { Row } from './row.ts';

export interface Item {
  /** The position in its table. */
  index: number;
  /** Covers everything that counts as a change to this item. */
  digest: Digest;
}

/** A parsed field is a view into its chunk of the file, and would keep all of that alive. */
export const detached = (text: string) => Buffer.from(text).toString();

/** The stops, routes or trips of a feed, by id. */
export class IdTable<T extends Item> extends Map<string, T> {
  /** Rows that share an id make one item, described by the first. */
  addRow(row: Row, column: string, describe: (index: number, digest: Digest) => T): void {
    const id = row.get(column);
    const duplicate = this.get(id);
    if (!id) row.warnOfMissing(column);
    else if (!duplicate) this.set(detached(id), describe(this.size, new Digest().add(row.digest)));
    else {
      row.warn(column, coded('used_twice'));
      duplicate.digest.add(row.digest);
    }
  }
}
