import { z } from 'zod';
import { httpUrl, secret } from '../../settings/values.ts';

export const apiSettings = z.strictObject({
  url: httpUrl.describe("The address of RufBusle's API, without `/api/v1`."),
  key: secret.describe('The API key from the Stadt-Admin.'),
});

export type ApiSettings = z.output<typeof apiSettings>;
