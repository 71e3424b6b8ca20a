import * as z from 'zod';
import { inEnglish, reasonFields } from '../../events/wording/reasons.ts';
import { type Reason, reasonOfError } from '../../platform/reason.ts';
import { reasonSchema } from '../../platform/reason-schema.ts';
import type { Feed } from './feed.ts';
import { type FeedState, isRolledBack, type KeptVersion, keptVersion, waitingVersion } from './feed-state.ts';
import type { Recorded } from './records.ts';

const instant = z.number().describe('Epoch milliseconds.');

export const fetchReportSchema = z.object({
  at: instant,
  result: z.enum(['published', 'unchanged', 'held', 'rejected', 'missing', 'failed']),
  detail: z.string().describe('One sentence for people, without secrets.'),
  codedDetail: reasonSchema.optional(),
  version: z.string().optional().describe('The version that was published or held.'),
  warnings: z
    .array(z.string())
    .optional()
    .describe('What else follows from a publication, such as a day without trips.'),
});

const versionSchema = z.object({
  version: z.string(),
  validFrom: z.iso.date(),
  validUntil: z.iso.date(),
  counts: z.object({ stops: z.int(), routes: z.int(), trips: z.int(), stopTimes: z.int() }),
  warnings: z.array(z.string()),
  codedWarnings: z.array(reasonSchema),
  bytes: z.int(),
  fetchedAt: instant,
  publishedAt: instant.optional(),
});

export const feedStatusSchema = z.object({
  sink: z.string(),
  path: z.string().describe('The published file.'),
  url: z.string().optional().describe('Absent where the feed is not served.'),
  current: versionSchema.optional(),
  rolledBack: z.boolean().describe("Whether a rollback keeps the source's feed from being published."),
  held: versionSchema
    .extend({
      cause: z.enum(['starts-in-future', 'loses-trips']),
      reason: z.string(),
      codedReason: reasonSchema,
      until: z.iso.datetime(),
    })
    .optional(),
  calledOff: z.string().optional().describe('The version whose hold a rollback called off. It can still be accepted.'),
  versions: z.array(versionSchema).describe('All that are kept; the last one published or held comes first.'),
  lastFetch: fetchReportSchema.optional(),
  failing: z
    .object({ since: instant, reason: z.string(), codedReason: reasonSchema })
    .optional()
    .describe('While fetching or publishing fails.'),
});

export type FetchReport = z.output<typeof fetchReportSchema>;
export type FeedStatus = z.output<typeof feedStatusSchema>;

export function warningFields(codedWarnings: Reason[]) {
  return { warnings: codedWarnings.map((warning) => inEnglish(warning)), codedWarnings };
}

const shown = (kept: KeptVersion) => versionSchema.parse({ ...kept, ...warningFields(kept.warnings) });

function describeState(
  state: FeedState,
): Pick<FeedStatus, 'current' | 'rolledBack' | 'held' | 'calledOff' | 'versions'> {
  const [current, held] = [keptVersion(state, state.published?.version), keptVersion(state, state.held?.version)];
  return {
    current: current && shown({ ...current, warnings: current.warnings.concat(state.published?.warnings ?? []) }),
    rolledBack: isRolledBack(state),
    held: held && state.held && { ...shown(held), ...state.held, ...reasonFields(state.held.reason) },
    calledOff: held ? undefined : waitingVersion(state)?.version,
    versions: state.versions.map(shown),
  };
}

/** A folder that cannot be read shows as `failing`, so that one feed's trouble breaks no overview. */
export async function describeFeed({ sink, path, url, folder }: Feed, recorded: Recorded): Promise<FeedStatus> {
  const failing = recorded.upkeep ?? recorded.fetch;
  const known = {
    sink,
    path,
    url,
    lastFetch: recorded.lastFetch?.report,
    failing: failing && { since: failing.since, ...reasonFields(failing.reason) },
  };
  try {
    return { ...known, ...describeState(await folder.read()) };
  } catch (error) {
    const unreadable = { since: failing?.since ?? Date.now(), ...reasonFields(reasonOfError(error)) };
    return { ...known, rolledBack: false, versions: [], failing: unreadable };
  }
}
