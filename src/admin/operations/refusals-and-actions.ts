import * as z from 'zod';
import { inEnglish } from '../../events/wording/reasons.ts';
import { reasonSchema } from '../../platform/reason-schema.ts';
import { readActions } from '../../store/monitoring/actions.ts';
import { readRefusals } from '../../store/monitoring/refusals.ts';
import { instant, requireKnown, word } from '../fields.ts';
import { operation } from '../operation.ts';

const refusal = z.object({
  at: instant,
  source: z.string().optional().describe('Absent where the address named no source.'),
  status: z.int(),
  cause: z.string().describe('A code such as `wrong-secret`, `stale-timestamp` or `unknown-source`.'),
  detail: z.string().describe('The cause in English.'),
  codedDetail: reasonSchema,
  count: z.int().describe('Requests of this kind at about this time.'),
});

export const listRefusals = operation({
  method: 'GET',
  path: '/refusals',
  summary: 'The last requests that were turned away, newest first',
  input: z.object({ source: word.optional().describe("A source's name.") }),
  output: z.object({ refusals: z.array(refusal) }),
  async run({ store, settings }, { source }) {
    await requireKnown(store, settings, { source });
    const refusals = (await readRefusals(store)).filter((each) => !source || each.source === source);
    return {
      refusals: refusals.map((each) => ({ ...each, detail: inEnglish(each.detail), codedDetail: each.detail })),
    };
  },
});

const action = z.object({
  id: z.string(),
  at: instant,
  action: z.string().describe("The operation's path, such as `/sinks/:sink/pause`."),
  input: z.record(z.string(), z.unknown()),
  via: z.string().describe('`dashboard`, `API` or `command line`.'),
  address: z.string().optional().describe('Where the request came from. For administrators only.'),
  counts: z.record(z.string(), z.int().optional()).optional().describe('What it did, such as `dismissed`.'),
  failed: z.literal(true).optional(),
});

export const listActions = operation({
  method: 'GET',
  path: '/actions',
  summary: 'The last changing actions, newest first',
  input: z.object({}),
  output: z.object({ actions: z.array(action) }),
  async run({ store }, _input, { role }) {
    const actions = await readActions(store);
    return { actions: role === 'admin' ? actions : actions.map((each) => ({ ...each, address: undefined })) };
  },
});
