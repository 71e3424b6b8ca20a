import * as z from 'zod';
import { duration, httpUrl, secret } from '../../../platform/config-values.ts';
import type { SinkKind } from '../sink.ts';
import { everySink } from '../sink.ts';

/** Regional, FIPS, dual-stack and VPC endpoints, and the older `REGION.queue.amazonaws.com`. */
const REGION_IN_HOST = /(?:^|\.)(?:sqs(?:-fips)?\.([a-z]+(?:-[a-z]+)+-\d+)\.|([a-z]+(?:-[a-z]+)+-\d+)\.queue\.)/;

export function regionInUrl(url: string): string | undefined {
  const match = REGION_IN_HOST.exec(new URL(url).hostname);
  return match?.[1] ?? match?.[2];
}

const NOT_A_QUEUE_URL =
  "expected the queue's URL, such as https://sqs.eu-central-1.amazonaws.com/123456789012/dispatch";

const queueUrl = z
  .url({ protocol: /^https?$/, error: NOT_A_QUEUE_URL, abort: true })
  .refine((url) => /^[^@?#]+\/\/[^@?#]+\/[\w-]{1,80}(\.fifo)?\/?$/.test(url), NOT_A_QUEUE_URL)
  .overwrite((url) => url.replace(/\/$/, ''));

export const sqsSettings = z.strictObject({
  type: z.literal('sqs').describe('An Amazon SQS queue, or one that speaks its protocol.'),
  ...everySink,
  queueUrl: queueUrl.describe("The queue's URL. A name that ends in `.fifo` is a FIFO queue."),
  region: z
    .string()
    .regex(/^[a-z0-9]+(-[a-z0-9]+)*$/i, 'expected a region such as eu-central-1')
    .optional()
    .describe('Default: the region in the URL, else AWS_REGION, else us-east-1.'),
  endpoint: httpUrl.optional().describe("Where requests go, such as a VPC endpoint. Default: the queue URL's host."),
  credentials: z
    .strictObject({
      accessKeyId: secret.describe('The id of the access key.'),
      secretAccessKey: secret.describe('The secret of the access key.'),
      sessionToken: secret.optional().describe('For temporary credentials.'),
    })
    .optional()
    .describe("Default: the AWS SDK's usual chain of environment, profile, and the container's or instance's role."),
  timeout: duration.prefault('10s').describe('How long one request may take.'),
});

export type SqsSettings = z.output<typeof sqsSettings>;

export const sqs: SinkKind<typeof sqsSettings> = {
  settings: sqsSettings,
  destination: ({ queueUrl }) => ({ description: queueUrl, outside: true }),
  async open(settings, { outbound }) {
    const { openSqsSink } = await import('./sqs-sink.ts');
    return openSqsSink(settings, await outbound.dispatcher());
  },
};
