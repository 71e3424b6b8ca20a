// A month's rides and how each ended.

import * as z from 'zod';
import { OUTCOMES } from './outcomes.ts';

const optionalText = z.string().optional();

const reportedRide = z.object({
  id: z.string().describe("The sender's id of the booking."),
  source: z.string().describe('The town.'),
  date: z.iso.date().describe('The service day, which decides the month.'),
  pickupAt: z.iso.datetime().optional(),
  operator: optionalText.describe('Who held it last.'),
  line: optionalText,
  from: optionalText.describe("The stop's name, or else its id."),
  to: optionalText,
  seats: z.number(),
  wheelchairUsers: z.number(),
  outcome: z.enum(OUTCOMES).describe('`unclosed`: its service day is over, but no end was reported.'),
  canceledAt: z.iso.datetime().optional(),
  isCanceledAtLatest: z
    .literal(true)
    .optional()
    .describe('No webhook told of it; `canceledAt` is when Weiche learnt it.'),
});

const totals = z.object({
  bookings: z.int(),
  completed: z.int(),
  noshow: z.int(),
  canceled: z.int(),
  unclosed: z.int(),
  coming: z.int(),
  seats: z.number().describe('Of the completed rides.'),
  wheelchairUsers: z.number().describe('Of the completed rides.'),
});

export const monthlyReport = z.object({
  month: z.string(),
  operator: optionalText.describe('The filter, if any.'),
  operators: z.array(z.string()).describe("Those of today's rules, and any other that has a ride in the month."),
  oldestMonth: optionalText.describe('The first month that has records.'),
  recordsBegin: z.iso.date().optional().describe('Set if rides before this day may be missing from the month.'),
  recoveredOn: z.iso.date().optional().describe('Set if the store was restored or lost in or near the month.'),
  totals,
  byOperator: z.array(totals.extend({ operator: optionalText })),
  byLine: z.array(totals.extend({ source: z.string(), line: optionalText })),
  byDay: z.array(totals.extend({ date: z.iso.date() })).describe('Every day of the month.'),
  rides: z.array(reportedRide).describe('By day and time.'),
});

export type ReportedRide = z.infer<typeof reportedRide>;
export type ReportTotals = z.infer<typeof totals>;
export type MonthlyReport = z.infer<typeof monthlyReport>;
