import { createServer } from 'node:http';
import { buildApp } from 'fauxqs';
import { SqsStore } from '../../node_modules/fauxqs/dist/sqs/sqsStore.js';
import { listenOnLoopback } from './loopback-server.ts';

export interface QueuedMessage {
  body: string;
  messageAttributes: Record<string, { DataType: string; StringValue: string }>;
  messageGroupId?: string;
  messageDeduplicationId?: string;
  sequenceNumber?: string;
}

/** fauxqs on loopback. Its queues keep their messages through `stop` and `start`, and can be read meanwhile. */
export async function startSqsServer() {
  // Without a host name of its own, fauxqs puts the address that it was called by into its queue URLs.
  const sqsStore = Object.assign(new SqsStore(), { host: '' });
  const app = buildApp({ logger: false, stores: { sqsStore } as any });
  await app.ready();
  let failure: string | undefined;
  const server = await listenOnLoopback(
    createServer((request, response) =>
      failure ? response.writeHead(400).end(failure) : app.routing(request, response),
    ),
  );
  const host = `127.0.0.1:${server.port}`;

  /** A name that ends in `.fifo` makes a FIFO queue. */
  async function createQueue(name: string, attributes: Record<string, string> = {}) {
    const created = await app.inject({
      method: 'POST',
      url: '/',
      headers: { host, 'content-type': 'application/x-amz-json-1.0', 'x-amz-target': 'AmazonSQS.CreateQueue' },
      payload: JSON.stringify({ QueueName: name, Attributes: attributes }),
    });
    if (created.statusCode !== 200) throw new Error(`cannot create the queue: ${created.body}`);

    /** All that the queue has taken, in order. Reading removes nothing. */
    async function messages(): Promise<QueuedMessage[]> {
      const ready: QueuedMessage[] = (await app.inject(`/_fauxqs/queues/${name}`)).json().messages.ready;
      return ready.sort((a, b) => Number(BigInt(a.sequenceNumber ?? 0) - BigInt(b.sequenceNumber ?? 0)));
    }
    const events = async (): Promise<any[]> => (await messages()).map((message) => JSON.parse(message.body));
    return { url: created.json().QueueUrl as string, messages, events };
  }

  /** Answers every call with this error; without a code, as usual again. */
  function failWith(code?: string, message = 'failed') {
    failure = code && JSON.stringify({ __type: `com.amazonaws.sqs#${code}`, message });
  }

  return { ...server, url: `http://${host}`, createQueue, failWith };
}
