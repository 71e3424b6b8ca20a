// The relay that a competent team would write with Koa and BullMQ, to measure Weiche against.
// Usage: node bench/baseline.mjs '{ "port", "secret", "redisPort", "endpoint", "queueUrls", "role" }'
import { createHmac, timingSafeEqual } from 'node:crypto';
import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import Router from '@koa/router';
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import Koa from 'koa';
import getRawBody from 'raw-body';
import { z } from 'zod';

const { port, secret, redisPort, endpoint, queueUrls, role } = JSON.parse(process.argv[2]);
const connection = { host: '127.0.0.1', port: redisPort };
const redis = new Redis(connection);
const defaultJobOptions = { attempts: 8, backoff: { type: 'exponential', delay: 1000 }, removeOnComplete: true };
const queues = queueUrls.map((_, index) => new Queue(`sink${index}`, { connection, defaultJobOptions }));
const webhook = z.looseObject({
  type: z.string(),
  occurredAt: z.iso.datetime(),
  data: z.looseObject({ id: z.string() }),
});

function isSigned(body, header) {
  const { t, v1 = '' } = Object.fromEntries(header.split(',').map((part) => part.split('=')));
  if (!(Math.abs(Date.now() / 1000 - Number(t)) <= 300)) return false;
  const expected = createHmac('sha256', secret).update(`${t}.`).update(body).digest();
  const given = Buffer.from(v1, 'hex');
  return given.length === expected.length && timingSafeEqual(given, expected);
}

const router = new Router();
router.get('/readyz', async (context) => {
  context.body = await redis.ping();
});
router.post('/hooks/:source', async (context) => {
  const body = await getRawBody(context.req, { limit: '1mb' });
  context.assert(isSigned(body, context.get('x-rufbusle-signature')), 401);
  const event = webhook.parse(JSON.parse(body));
  const id = `${event.type}:${event.data.id}:${event.occurredAt}`;
  const isNew = await redis.set(`seen:${id}`, 1, 'EX', 30 * 86_400, 'NX');
  if (isNew) await Promise.all(queues.map((queue) => queue.add('deliver', { id, ...event })));
  context.status = isNew ? 202 : 200;
});
new Koa().use(router.routes()).listen(port, '127.0.0.1');

for (const [index, QueueUrl] of role === 'receiver' ? [] : queueUrls.entries()) {
  const sqs = new SQSClient({ region: 'eu-central-1', endpoint });
  const deliver = async ({ data: event }) => {
    const fifo = QueueUrl.endsWith('.fifo') && { MessageGroupId: event.data.id, MessageDeduplicationId: event.id };
    await sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: JSON.stringify(event), ...fifo }));
  };
  new Worker(`sink${index}`, deliver, { connection, concurrency: 50 });
}
