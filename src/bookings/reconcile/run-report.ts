import * as z from 'zod';
import type { IdList } from '../../events/gateway-data.ts';
import { coded } from '../../events/wording/reasons.ts';
import { reasonSchema } from '../../platform/reason-schema.ts';

export const MAX_IDS_SHOWN = 20;

export const MAPPING_ADVICE = coded('mapping_advice');

const idList = (meaning: string) => z.object({ count: z.int(), ids: z.array(z.string()) }).describe(meaning);

const difference = z.object({
  id: z.string(),
  rideDate: z.string(),
  type: z.string(),
  changed: z.array(z.string()).optional(),
  withheld: z.enum(['recorded', 'listed']).optional().describe('`recorded`: from all sinks. `listed`: from mail.'),
});

export const runReport = z.object({
  source: z.string(),
  window: z.enum(['narrow', 'wide']),
  from: z.string(),
  until: z.string(),
  trigger: z.enum(['schedule', 'request', 'dry-run']),
  firstRun: z.boolean(),
  startedAt: z.int(),
  finishedAt: z.int(),
  error: z.string().optional().describe('Why the run ended early. What it found until then is kept.'),
  codedError: reasonSchema.optional(),
  bookings: z.int().describe('How many were compared.'),
  found: z.record(z.string(), z.int()).describe('The number of differences, by event type.'),
  recorded: z.int().describe('How many of them were only recorded, and sent to no sink.'),
  differences: z.array(difference).describe('The first few; for a dry run, all.'),
  unconfirmed: idList('Closed in Weiche, but in another state in the API. They change if a later run sees the same.'),
  postponed: idList('Changed while their page was read; compared again in a moment.'),
  absent: idList('Open here but not listed by the API. They stay open, and coming ones are in doubt.'),
  unknownStatus: idList('Left alone, as their status has no configured meaning.'),
  malformed: idList('Items that could not be read.'),
  causes: z.array(z.string()).describe('The unknown statuses, and what is wrong with the malformed items.'),
  codedCauses: z.array(reasonSchema).optional(),
  outsideWindow: z.int().describe('Bookings that the API listed although their date was not asked for.'),
});

export type RunReport = z.infer<typeof runReport>;
export type RunWindow = RunReport['window'];
export type Difference = z.infer<typeof difference>;

export const noIds = (): IdList => ({ count: 0, ids: [] });

export function addId(list: IdList, id: string | undefined): void {
  list.count += 1;
  if (id !== undefined && list.ids.length < MAX_IDS_SHOWN) list.ids.push(id);
}
