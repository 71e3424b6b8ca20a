import { coded, inEnglish } from '../../events/wording/reasons.ts';
import type { CodedReason, Reason } from '../../platform/reason.ts';

const MAX_WARNINGS = 20;
const MAX_QUOTED = 60;
const MAX_TEXT = 200;

/** Reasons quote the feed and end up in mails and terminals, so each text in them is kept to one short line. */
export function printable(reason: CodedReason): CodedReason {
  const shortLine = (text: string) => text.slice(0, MAX_TEXT).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, '?');
  return JSON.parse(JSON.stringify(reason), (_key, value) => (typeof value === 'string' ? shortLine(value) : value));
}

export const quote = (value: string) => `"${value.length > MAX_QUOTED ? `${value.slice(0, MAX_QUOTED)}…` : value}"`;

/** Names that can stand in for one another. */
export function anyOf(names: string | string[]): Reason {
  const all: Reason[] = [names].flat();
  return all.reduce((first, second) => coded('one_or_other', { first, second }));
}

/** What is wrong in a file of the feed, and where, as far as that is known. */
export interface FileFault {
  file: string;
  line?: number;
  /** In `locations.geojson`, from 1. */
  feature?: number;
  column?: string;
  value?: string;
  fault: CodedReason;
}

/** Such as: stops.txt, line 3: stop_lat "x" is not a latitude */
function describeFault({ file, line, feature, column, value, fault: what }: FileFault): CodedReason {
  let fault = what;
  if (column && value !== undefined) fault = coded('of_value', { column, value: quote(value), fault });
  else if (column) fault = coded('of_column', { column, fault });
  if (line !== undefined) return coded('in_line', { file, line, fault });
  return feature === undefined ? coded('in_file', { file, fault }) : coded('in_feature', { file, feature, fault });
}

export function withCause(cause: FileFault | undefined, effect: CodedReason): CodedReason {
  return cause ? coded('therefore', { cause: describeFault(cause), effect }) : effect;
}

/** The feed is at fault, and is rejected. Any other error, such as a full disk, says nothing about the feed. */
export class InvalidFeed extends Error {
  readonly codedReason: CodedReason;

  constructor(reason: CodedReason | FileFault) {
    super();
    this.codedReason = printable('file' in reason ? describeFault(reason) : reason);
    this.message = inEnglish(this.codedReason);
  }
}

/** One warning for each kind of fault in each column: its first case, and how often it occurs. */
export class Warnings {
  private readonly kinds = new Map<string, { first: FileFault; count: number }>();

  add(found: FileFault): void {
    const kind = `${found.file} ${found.column} ${found.fault.code}`;
    const seen = this.kinds.get(kind);
    if (seen) seen.count++;
    else this.kinds.set(kind, { first: found, count: 1 });
  }

  /** The first warning that matches. It may be the true cause of a rejection. */
  find(matches: (found: FileFault) => boolean): FileFault | undefined {
    return [...this.kinds.values()].find(({ first }) => matches(first))?.first;
  }

  list(): CodedReason[] {
    const all = [...this.kinds.values()].map(({ first: found, count }) => {
      const first = printable(describeFault(found));
      return count > 1 ? coded('more_like_it', { first, count: count - 1 }) : first;
    });
    if (all.length <= MAX_WARNINGS) return all;
    return [...all.slice(0, MAX_WARNINGS - 1), coded('further_warnings', { count: all.length - MAX_WARNINGS + 1 })];
  }
}

const FEW_ROWS = 10;
const TOLERATED_SHARE = 0.1;

/** Counts the rows of a table that point at nothing. */
export class BrokenRows {
  private count = 0;
  private first: CodedReason | undefined;

  constructor(
    private readonly file: string,
    private readonly warnings: Warnings,
  ) {}

  /** `cause` is a fault elsewhere that keeps the id from being known. A rejection names it first. */
  add(line: number, column: string, value: string, fault: CodedReason, cause?: FileFault): void {
    const found = { file: this.file, line, column, value, fault };
    this.count++;
    this.first ??= withCause(cause, describeFault(found));
    this.warnings.add(found);
  }

  /** A limit in percent alone would refuse a Rufbus feed of eight trips for one stray row. */
  refuseIfMany(rows: number): void {
    const { first, count } = this;
    const share = count / rows;
    const areMany = share > 0.5 || (share === 0.5 && count > 1) || (share > TOLERATED_SHARE && count > FEW_ROWS);
    if (first && areMany) throw new InvalidFeed(coded('many_broken_rows', { first, count, rows }));
  }
}
