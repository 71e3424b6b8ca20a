// Reads Weiche's events from SQS, and keeps the newest state of each booking in a JSON file.
//   AWS_REGION=eu-central-1 node dispatch-consumer.mjs QUEUE_URL bookings.json
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { DeleteMessageCommand, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { eventSchema } from 'weiche';

const [QueueUrl, file] = process.argv.slice(2);
if (!file) {
  console.error('Usage: node dispatch-consumer.mjs QUEUE_URL FILE');
  process.exit(2);
}

const sqs = new SQSClient();
const bookings = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};

/** @param {import('weiche').WeicheEvent} event */
function apply({ source, subject, sequence, state, data, ride, test }) {
  // Without a sequence, an event says nothing about a booking's state. A test is no real ride.
  if (sequence === undefined || test) return;
  const key = `${source}:${subject}`;
  // This one comparison deals with copies, replays and events that were overtaken.
  if (bookings[key]?.sequence >= sequence) return;
  // A closed booking stays, or its late booking.created would bring it back.
  bookings[key] = { sequence, state, data, ride };
  writeFileSync(`${file}.new`, JSON.stringify(bookings, null, 2), { flush: true });
  renameSync(`${file}.new`, file);
  console.log(JSON.stringify({ booking: key, state }));
}

function eventIn(body) {
  try {
    return eventSchema.parse(JSON.parse(body));
  } catch {
    return undefined;
  }
}

while (true) {
  const receive = new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10, WaitTimeSeconds: 20 });
  for (const { Body, MessageId, ReceiptHandle } of (await sqs.send(receive)).Messages ?? []) {
    const event = eventIn(Body);
    if (!event) {
      console.error(`Message ${MessageId} is no event. It is left for the queue's dead-letter queue.`);
      continue;
    }
    apply(event);
    // Deleted last, so that a crash costs a second reading and never a booking.
    await sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
  }
}
