import * as z from 'zod';

/** For an API field `codedX`, which stands beside the English text in `x`. */
export const reasonSchema = z
  .union([z.object({ code: z.string(), params: z.record(z.string(), z.unknown()).optional() }), z.string()])
  .describe('The same as a code with parameters, which may be reasons themselves. Text where there is no code.');
