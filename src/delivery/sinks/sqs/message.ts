import { hash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import type { MessageAttributeValue, SendMessageBatchRequestEntry } from '@aws-sdk/client-sqs';
import type { WeicheEvent } from '../../../events/event.ts';
import { coded } from '../../../events/wording/reasons.ts';
import { parseExactly } from '../../../platform/exact-json.ts';
import type { CodedReason } from '../../../platform/reason.ts';
import type { Delivery } from '../sink.ts';
import { sqsJson } from './json.ts';
import { shortened } from './shorten.ts';

export interface SqsMessage {
  /** Its `Id` is set later, to its index in the batch. */
  entry: SendMessageBatchRequestEntry;
  /** As SQS counts them: the body, and each attribute's name, type and value. */
  bytes: number;
  /** Says so, if the body is not the whole event. */
  note?: CodedReason;
}

/** For one message, and for a whole batch. */
export const MAX_BYTES = 1024 * 1024;
const ATTRIBUTE_OVERHEAD = 'type'.length + 'source'.length + 2 * 'String'.length;

/** An id is 1 to 128 ASCII letters, digits or punctuation marks. Any other text is replaced by its hash. */
function legalId(text: string): string {
  return /^[!-~]{1,128}$/.test(text) ? text : hash('sha256', JSON.stringify(text));
}

/** Attributes have no escapes, so characters that SQS refuses are replaced. The body keeps the exact text. */
function attribute(text: string): MessageAttributeValue & { StringValue: string } {
  return { DataType: 'String', StringValue: text.replace(/[^ -\ud7ff\ue000-\ufffd]/g, '\ufffd') || '\ufffd' };
}

function messageOf(body: string, event: WeicheEvent): SqsMessage {
  const type = attribute(event.type);
  const source = attribute(event.source);
  const bytes = Buffer.byteLength(body) + Buffer.byteLength(type.StringValue + source.StringValue) + ATTRIBUTE_OVERHEAD;
  return { entry: { Id: '', MessageBody: body, MessageAttributes: { type, source } }, bytes };
}

/**
 * Intake takes as much as SQS does, and the event's own fields and the escapes come on top. The body of such an event
 * stays JSON that every consumer can act on, and the whole event goes with it compressed.
 */
function shortMessageOf(whole: string, event: WeicheEvent): SqsMessage {
  const { entry, bytes } = messageOf(sqsJson(shortened(parseExactly(whole) as WeicheEvent)), event);
  const wholeEvent = { DataType: 'Binary', BinaryValue: gzipSync(whole) };
  // Counted in base64, as it travels, since some servers that speak SQS's protocol count it so.
  const bytesWithWhole =
    bytes + 'wholeEvent'.length + wholeEvent.DataType.length + 4 * Math.ceil(wholeEvent.BinaryValue.length / 3);
  if (bytesWithWhole > MAX_BYTES) return { entry, bytes, note: coded('sqs_shortened') };
  return {
    entry: { ...entry, MessageAttributes: { ...entry.MessageAttributes, wholeEvent } },
    bytes: bytesWithWhole,
    note: coded('sqs_body_shortened'),
  };
}

export function sqsMessage({ event, key }: Delivery, fifo: boolean): SqsMessage {
  const body = sqsJson(event);
  let message = messageOf(body, event);
  // Weiche's own events are no use in part: a ride list would look complete without its rides.
  if (message.bytes > MAX_BYTES && event.origin !== 'gateway') message = shortMessageOf(body, event);
  const { entry, bytes } = message;
  if (bytes > MAX_BYTES) throw new Error(`the message has ${bytes} bytes, and SQS takes at most ${MAX_BYTES}`);
  if (fifo) {
    // Events without a booking, such as an alarm and its all-clear, keep their order per source.
    entry.MessageGroupId = legalId(event.subject === undefined ? event.source : `${event.source}:${event.subject}`);
    entry.MessageDeduplicationId = legalId(key);
  }
  return message;
}

export function previewOf({ entry }: SqsMessage): string {
  const attributes = Object.entries(entry.MessageAttributes ?? {}).map(
    ([name, it]) => `${name}: ${it.StringValue ?? '…'}`,
  );
  const ids = entry.MessageGroupId
    ? [`group id: ${entry.MessageGroupId}`, `deduplication id: ${entry.MessageDeduplicationId}`]
    : [];
  return [...attributes, ...ids, '', entry.MessageBody].join('\n');
}

/** Splits messages into batches that SQS takes, keeping their order. */
export function splitBySize(messages: SqsMessage[]): SqsMessage[][] {
  const batches: SqsMessage[][] = [];
  let room = 0;
  for (const message of messages) {
    if (message.bytes > room) {
      batches.push([]);
      room = MAX_BYTES;
    }
    batches.at(-1)?.push(message);
    room -= message.bytes;
  }
  return batches;
}
