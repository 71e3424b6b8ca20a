import { joined, oneLine } from '../../events/wording/values.ts';
import { BigInteger, isNested } from '../../platform/json.ts';
import type { Link } from './circumstances.ts';

const MAX_FACTS = 40;
const MAX_DEPTH = 5;

function* leaves(value: unknown, path: string[]): Generator<Fact> {
  if (!isNested(value)) {
    const text = oneLine(value instanceof BigInteger ? value.digits : value);
    if (text) yield { label: oneLine(path.join('.'), 60) ?? 'data', value: text };
  } else if (path.length < MAX_DEPTH) {
    for (const [key, child] of Object.entries(value)) yield* leaves(child, [...path, key]);
  }
}

/** Data of unknown shape, field by field, as far as a message has room. */
export function dataFacts(data: unknown): Fact[] {
  const facts: Fact[] = [];
  for (const fact of leaves(data, [])) {
    if (facts.length === MAX_FACTS) return [...facts, { label: '…', value: '…' }];
    facts.push(fact);
  }
  return facts;
}

/** Sets a message's colour. The text never relies on it. */
export type Tone = 'news' | 'good' | 'caution' | 'bad' | 'quiet';

export interface Fact {
  label: string;
  /** A fact without a value is left out. */
  value: string | false | undefined;
  stressed?: boolean;
}

export interface Section {
  heading: string;
  items: string[];
  /** The items are numbered instructions from Weiche, with commands in backticks. Otherwise they are plain bullets. */
  steps?: true;
}

export interface RideRow {
  clock: string;
  stops: string;
  detail: string;
  /** Such as "In doubt". */
  mark?: string;
  seats: number;
  wheelchairs: number;
}

export interface RideTable {
  /** Time, stops, seats, wheelchairs. */
  columns: [string, string, string, string];
  /** How many the list has, which may be more than `trips` shows. */
  bookings: number;
  /** For a mail that does not show them all: says that the attachment does. */
  cutNotice?: string;
  trips: { heading: string; sums: string; rows: RideRow[] }[];
}

/** What a person is told, before it is laid out as a mail, a push or a chat message. Every string is plain text. */
export interface Content {
  subject: string;
  tone: Tone;
  /** Sent with high priority. */
  isUrgent?: boolean;
  /** What happened, in a word or two. */
  banner: string;
  /** One or two lines in large type. */
  headlines: string[];
  /** Warnings in a box above everything else. */
  notices?: string[];
  explanation?: string;
  facts?: Fact[];
  sections?: Section[];
  table?: RideTable;
  /** Its content may be large, so it is made only when the mail is sent. */
  attachment?: { filename: string; contentType: string; content(): Promise<Buffer> };
  /** Mails with the same thread form one conversation. */
  thread?: string[];
}

/** Content with what is added to that of every event. */
export interface Message extends Content {
  /** Marks such as "[TEST]". They go before the subject, also before one from a template. */
  tags: string;
  links: Link[];
  /** Says where the message came from. */
  footer: string;
}

/** The message in one line. */
export const summaryOf = ({ tags, subject }: Message) => joined(' ', tags, oneLine(subject));

export const isKnown = (fact: Fact): fact is Fact & { value: string } => Boolean(fact.value);
