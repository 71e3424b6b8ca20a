// A board is read from the bookings that its sink holds (bookings/boards/), so a delivery has nothing to write.
// It only tells the record whether the board shows the event's booking.

import * as z from 'zod';
import type { WeicheEvent } from '../../events/event.ts';
import { bookingHappening, bookingSummary } from '../../events/wording/booking.ts';
import { LANGUAGES } from '../../events/wording/language.ts';
import { coded, inEnglish } from '../../events/wording/reasons.ts';
import { SENDERS } from '../../intake/sources/registry.ts';
import { oneOrMany, secret, trimmedText } from '../../platform/config-values.ts';
import { UNGUESSABLE_LENGTH } from '../../platform/throttle.ts';
import { everySink, type Outcome, type ProbeResult, type SinkContext, type SinkKind } from './sink.ts';

/** Fewer are a sign of a token that was typed. Among random ones of 32 hex digits, one in 25 million has fewer. */
const MIN_DISTINCT_CHARACTERS = 8;

const token = secret.refine(
  (text) => /^[\w-]+$/.test(text) && text.length >= UNGUESSABLE_LENGTH && new Set(text).size >= MIN_DISTINCT_CHARACTERS,
  `expected at least ${UNGUESSABLE_LENGTH} random letters, digits, "-" or "_", as from: openssl rand -hex 24`,
);

const settings = z.strictObject({
  type: z.literal('board').describe('A page, a calendar and a CSV file of the bookings that it holds.'),
  token: oneOrMany(token)
    .refine((tokens) => tokens.length > 0, 'needs at least one token')
    .describe('Opens `/boards/<sink>/<token>`. At least 32 random characters; several while rotating.'),
  readToken: oneOrMany(token)
    .default([])
    .describe('Opens the same, but cannot confirm or decline. For calendars and spreadsheets.'),
  title: trimmedText.max(100).optional().describe("The page's heading and the calendar's name. Left out: the sink's."),
  language: z.enum(LANGUAGES).default('de').describe('The language of the page and the files.'),
  ...everySink,
});

export type BoardSettings = z.output<typeof settings>;

export const isBoard = (sink: { type: string }): sink is BoardSettings => sink.type === 'board';

function outcomeOf(event: WeicheEvent): Outcome {
  if (!event.state) return { status: 'delivered', note: coded('board_only_bookings') };
  if (event.test) return { status: 'delivered', note: coded('board_no_samples') };
  // Bookings are found by their date. A later event without one leaves the booking at the date that it had.
  const hasDate = Object.values(SENDERS).some(({ bookings }) => bookings?.serviceDate(event.data));
  if (hasDate || event.type !== 'booking.created') return { status: 'delivered' };
  return { status: 'refused', reason: coded('board_no_date') };
}

function probe({ name, publicUrl }: SinkContext): ProbeResult {
  const detail = `It is served at ${publicUrl ?? ''}/boards/${name}/<token>.`;
  if (!publicUrl?.startsWith('http:')) return { ok: true, detail };
  return { ok: true, isWarning: true, detail: `${detail} Without https, the token can be read on the way.` };
}

export const board: SinkKind<typeof settings> = {
  settings,
  destination: () => ({ description: 'whoever has its token', outside: true }),
  open: async ({ language }, context) => ({
    batchSize: 1000,
    concurrency: 1,
    keepsOrder: true,
    format: ({ event }) => event,
    preview(event: WeicheEvent) {
      const outcome = outcomeOf(event);
      const whyNot = outcome.status === 'delivered' ? outcome.note : outcome.reason;
      return inEnglish(whyNot) ?? `${bookingHappening(event, language)}: ${bookingSummary(event, language)}`;
    },
    send: async (events: WeicheEvent[]) => events.map(outcomeOf),
    probe: async () => probe(context),
    close: async () => {},
  }),
};
