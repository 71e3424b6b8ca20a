// The confirmations that are awaited or were declined, by the time from which each is a problem. A commit keeps this
// list in step with the bookings' own `confirmations`. No timer has to fire: what is overdue is read from it.

import { splitOrderingKey } from '../../events/booking.ts';
import type { Confirmation } from '../../events/confirmation.ts';
import { TEST_PREFIX } from '../../events/event-types.ts';
import { scanKeys } from '../backup/copy-out.ts';
import { KEYS } from '../keys.ts';
import { BULK, script } from '../script.ts';
import type { Store } from '../store.ts';
import { readBookings } from './stored-booking.ts';

export interface Deadline extends Pick<Confirmation, 'operator' | 'of' | 'sequence' | 'until'> {
  source: string;
  subject: string;
  isDeclined: boolean;
  /** When the answer was due, or when the operator declined. */
  since: number;
}

/** Members to take off the list, and then scores and members in turns to put on it. */
export interface DeadlineUpdate {
  remove: string[];
  add: string[];
}

type Member = [
  source: string,
  subject: string,
  operator: string,
  of: Confirmation['of'],
  sequence: number,
  until: number,
  isDeclined: boolean,
];

/** A sample can be confirmed, to try the links, but raises no alarm. */
function entriesOf(source: string, subject: string, confirmations: readonly Confirmation[] = []) {
  if (subject.startsWith(TEST_PREFIX)) return [];
  return confirmations.flatMap(({ operator, of, sequence, until, dueAt, answer }) => {
    if (answer?.kind === 'confirmed') return [];
    const member: Member = [source, subject, operator, of, sequence, until, answer !== undefined];
    return { score: String(answer?.at ?? dueAt), member: JSON.stringify(member) };
  });
}

export function deadlineUpdate(
  source: string,
  subject: string,
  before: readonly Confirmation[] | undefined,
  after: readonly Confirmation[] | undefined,
): DeadlineUpdate | undefined {
  if (before === after) return undefined;
  return {
    remove: entriesOf(source, subject, before).map(({ member }) => member),
    add: entriesOf(source, subject, after).flatMap(({ score, member }) => [score, member]),
  };
}

async function readDue(store: Store, now: number): Promise<(Deadline & { member: string })[]> {
  const reply = await store.redis.zrangebyscore(store.key('deadlines'), '-inf', now, 'WITHSCORES');
  return reply.flatMap((member, index) => {
    if (index % 2 === 1) return [];
    const [source, subject, operator, of, sequence, until, isDeclined] = JSON.parse(member) as Member;
    return { source, subject, operator, of, sequence, until, isDeclined, since: Number(reply[index + 1]), member };
  });
}

/** What is overdue or declined, for rides that are not over. The soonest ride comes first. */
export async function readMissedDeadlines(store: Store, now: number): Promise<Deadline[]> {
  return (await readDue(store, now)).filter(({ until }) => now < until).sort((one, other) => one.until - other.until);
}

const removeScript = script('frees', BULK, `bulk('ZREM', deadlinesKey(), input.members)`);

export async function forgetPastDeadlines(store: Store): Promise<void> {
  const now = Date.now();
  const members = (await readDue(store, now)).flatMap(({ until, member }) => (until <= now ? member : []));
  if (members.length > 0) await store.run(removeScript, { members });
}

/** For a restore. A backup of a store in use copies bookings at different moments, so a copy of the list would not fit. */
export async function rebuildDeadlines(store: Store): Promise<void> {
  for await (const names of scanKeys(store)) {
    const orderingKeys = names.flatMap((name) =>
      name.startsWith(KEYS.booking) ? name.slice(KEYS.booking.length) : [],
    );
    const bookings = await readBookings(store, orderingKeys);
    const add = orderingKeys.flatMap((orderingKey, index) => {
      const { source, subject } = splitOrderingKey(orderingKey);
      return deadlineUpdate(source, subject, undefined, bookings[index]?.confirmations)?.add ?? [];
    });
    if (add.length > 0) await store.redis.zadd(store.key('deadlines'), ...add);
  }
}
