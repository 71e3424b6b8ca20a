import * as z from 'zod';
import { ALARM_KINDS, type ProblemCode, STATUS_ONLY_CODES } from '../../events/event-types.ts';
import type { AlarmData } from '../../events/gateway-data.ts';
import { countText, problemWording } from '../../events/wording/problems.ts';
import { coded, inEnglish } from '../../events/wording/reasons.ts';
import { joined } from '../../events/wording/values.ts';
import { errorCode } from '../../platform/errors.ts';
import type { Reason } from '../../platform/reason.ts';
import { reasonSchema } from '../../platform/reason-schema.ts';
import { isConnectionLost } from '../../store/redis/failures.ts';
import type { SinkHealth } from '../sinks.ts';

/** Something that is wrong now. Its words are in events/wording/problems.ts. */
export interface Problem {
  code: ProblemCode;
  /** The source, sink or route concerned. */
  name?: string;
  since?: number;
  count?: number;
  reason?: Reason;
  /** The first few events or bookings concerned. */
  ids?: string[];
  /** Personal data, so for administrators only. */
  recipients?: string[];
  /** Events are not flowing, although its code alone is only a warning. */
  stopsEvents?: boolean;

  // The rest is for the problem's alarm, and is not reported.
  /** It has not lasted long enough for an alarm. */
  mayPass?: boolean;
  /** The state that would tell cannot be read. */
  isUnknown?: boolean;
  likelyCauses?: string[];
  /** The state of the sink, for a problem with its deliveries. */
  health?: SinkHealth;
  /** The bookings that it consists of, the soonest first. Of very many, only the first ones. */
  members?: string[];
  /** Reads the rides of the first few members, beginning with `first`. */
  rides?(first?: string[]): Promise<Pick<AlarmData, 'ids' | 'rides'>>;
}

/** A state that cannot be read is a problem too. Throwing would hide all others, and stop every alarm. */
export function orUnknown(found: Promise<Problem[]>, code: ProblemCode, name?: string): Promise<Problem[]> {
  return found.catch((error) => {
    if (isConnectionLost(error)) throw error;
    return [{ code, name, isUnknown: true, reason: coded('state_unreadable', { code: errorCode(error) }) }];
  });
}

export const problemSchema = z.object({
  code: z.enum([...STATUS_ONLY_CODES, ...ALARM_KINDS]),
  severity: z.enum(['warning', 'failing']),
  name: z.string().optional().describe('The source, sink or route concerned.'),
  since: z.iso.datetime().optional(),
  count: z.number().optional(),
  ids: z.array(z.string()).optional().describe('The first few events or bookings concerned.'),
  recipients: z.array(z.string()).optional().describe('The refused mail addresses. For administrators only.'),
  reason: z.string().optional().describe('In English, with error codes.'),
  codedReason: reasonSchema.optional(),
  text: z.string().describe('All of this in one English line.'),
});

export type ReportedProblem = z.output<typeof problemSchema>;

/** With one of these, events are not flowing somewhere. All others are warnings. */
const FAILING_CODES: ProblemCode[] = [
  'not_running',
  'no_receiver',
  'no_worker',
  'no_secret',
  'sink_down',
  'signatures_failing',
  'feed_expired',
];

const MAX_IDS_IN_TEXT = 3;

function textOf(problem: Problem): string {
  const { code, name, count, ids = [], recipients, reason } = problem;
  const { title, counts } = problemWording(problem, 'en');
  const examples = joined(', ', ...(recipients ?? ids.slice(0, MAX_IDS_IN_TEXT)), ids.length > MAX_IDS_IN_TEXT && '…');
  const amount = count !== undefined && counts && `${counts}: ${countText(code, count, 'en')}`;
  const concerned = examples ? (amount ? `${amount} (${examples})` : `Concerns: ${examples}`) : amount;
  return `${joined('. ', joined(': ', title, name), concerned, reason && `Reason: ${inEnglish(reason).replace(/\.$/, '')}`)}.`;
}

export function reported(problem: Problem): ReportedProblem {
  const { code, name, since, count, ids, recipients, reason } = problem;
  return {
    ...{ code, name, count, ids, recipients },
    severity: problem.stopsEvents || FAILING_CODES.includes(code) ? 'failing' : 'warning',
    since: since === undefined ? undefined : new Date(since).toISOString(),
    reason: inEnglish(reason),
    codedReason: reason,
    text: textOf(problem),
  };
}
