import * as z from 'zod';
import { reportOn } from '../../bookings/report/monthly-report.ts';
import { monthlyReport } from '../../events/report.ts';
import { hasRides } from '../../intake/sources/registry.ts';
import { UserError } from '../../platform/errors.ts';
import { unknownName } from '../../platform/suggestions.ts';
import { word } from '../fields.ts';
import { operation } from '../operation.ts';

export const showReport = operation({
  method: 'GET',
  path: '/reports/:month',
  summary: "A month's rides and how each ended, with totals by operator, line and day",
  input: z.object({
    month: z.string().describe('YYYY-MM'),
    operator: word.optional().describe('Only the rides that this operator held last.'),
  }),
  output: monthlyReport,
  async run({ store, settings, rules, recorder }, { month, operator }) {
    if (!/^[1-9]\d{3}-(0[1-9]|1[0-2])$/.test(month)) {
      throw new UserError(`${JSON.stringify(month)} is no month. Write it like 2027-01.`, 2);
    }
    await recorder.catchUp();
    const report = await reportOn(store, month, operator);
    const towns = Object.keys(settings.sources).filter((name) => hasRides(settings.sources[name]));
    const configured = towns.flatMap((source) => rules.of(source).operators.map(({ name }) => name));
    const operators = [...new Set([...configured, ...report.operators])];
    if (operator !== undefined && !operators.includes(operator)) throw unknownName('operator', operator, operators);
    return { ...report, operators };
  },
});
