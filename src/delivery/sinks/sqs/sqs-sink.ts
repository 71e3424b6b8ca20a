import { GetQueueAttributesCommand, SendMessageBatchCommand } from '@aws-sdk/client-sqs';
import type { Dispatcher } from 'undici';
import { coded } from '../../../events/wording/reasons.ts';
import { errorCode } from '../../../platform/errors.ts';
import { Pacer } from '../../../platform/pacer.ts';
import { withinTime } from '../../../platform/timers.ts';
import type { Delivery, Outcome, Sink } from '../sink.ts';
import { createClient } from './client.ts';
import type { SqsSettings } from './kind.ts';
import { isRideList, partsOf } from './list-parts.ts';
import { MAX_BYTES, previewOf, type SqsMessage, splitBySize, sqsMessage } from './message.ts';
import { areCredentialsRefused, failureOfCall, NoCredentials, outcomesOfResult } from './outcome.ts';
import { probeQueue } from './probe.ts';

/** Room for the rest of a ride list's event, beside its trips. */
const LIST_HEAD_BYTES = 8 * 1024;

/** A ride list may take several messages, so it is formatted only while it is sent. */
type Outgoing = SqsMessage | { list: Delivery };

export function openSqsSink(settings: SqsSettings, dispatcher: Dispatcher): Sink<Outgoing> {
  const QueueUrl = settings.queueUrl;
  const fifo = QueueUrl.endsWith('.fifo');
  let client = createClient(settings, dispatcher);

  /**
   * The SDK would wait for credentials without limit. So they are awaited before the call: a call that timed out
   * while waiting would still be sent once they came, and might arrive after a newer event.
   */
  function awaitCredentials(): Promise<unknown> {
    return withinTime(settings.timeout, client.config.credentials()).catch((error) => {
      throw new NoCredentials(errorCode(error));
    });
  }

  async function sendBatch(messages: SqsMessage[]): Promise<Outcome[]> {
    try {
      await awaitCredentials();
      const Entries = messages.map(({ entry }, index) => Object.assign(entry, { Id: String(index) }));
      const result = await client.send(new SendMessageBatchCommand({ QueueUrl, Entries }));
      return outcomesOfResult(Entries.length, result).map((outcome, index) => {
        const note = messages[index]?.note;
        return note && outcome.status === 'delivered' ? { ...outcome, note } : outcome;
      });
    } catch (error) {
      // A client keeps its credentials, which may have been rotated since. A new one looks them up again.
      if (areCredentialsRefused(error)) client = createClient(settings, dispatcher);
      const failure = failureOfCall(error);
      if (failure.status === 'down' || messages.length === 1) return messages.map(() => failure);
      // SQS took none of them and does not say which one is at fault, so each is sent alone.
      return sendAll(messages.map((message) => [message]));
    }
  }

  /** In parallel, since no two messages of one `send` are of the same booking. */
  async function sendAll(batches: SqsMessage[][]): Promise<Outcome[]> {
    return (await Promise.all(batches.map(sendBatch))).flat();
  }

  async function sendOne(delivery: Delivery): Promise<Outcome> {
    return (await sendBatch([sqsMessage(delivery, fifo)]))[0] as Outcome;
  }

  /** Whole if the queue takes it, and otherwise part by part. After a failure, all parts are sent again. */
  async function sendList(list: Delivery, signal?: AbortSignal): Promise<Outcome> {
    const { parts, bytes } = await partsOf(list);
    if (bytes <= MAX_BYTES - LIST_HEAD_BYTES) {
      const outcome = await sendOne(list);
      // A queue may have a lower limit than SQS itself.
      if (outcome.status !== 'refused' || parts.length <= 1) return outcome;
    }
    const pacer = new Pacer();
    for (const part of parts) {
      await pacer.restIfDue();
      if (signal?.aborted) return { status: 'retry', reason: coded('taken_over') };
      const outcome = await sendOne(part).catch(
        (error): Outcome => ({ status: 'refused', reason: coded('unformattable'), reply: error.message }),
      );
      if (outcome.status !== 'delivered') return outcome;
    }
    return { status: 'delivered', note: coded('sqs_in_parts', { parts: parts.length }) };
  }

  async function send(outgoing: Outgoing[], signal?: AbortSignal): Promise<Outcome[]> {
    const [ofMessages, ofLists] = await Promise.all([
      sendAll(splitBySize(outgoing.filter((each) => 'entry' in each))),
      Promise.all(outgoing.filter((each) => 'list' in each).map(({ list }) => sendList(list, signal))),
    ]);
    return outgoing.map((each) => ('list' in each ? ofLists : ofMessages).shift() as Outcome);
  }

  return {
    batchSize: 10,
    // 10,000 messages a second to a queue 20 ms away keep 20 calls on the wire; the rest are being prepared or settled.
    concurrency: 32,
    passesDataOn: true,
    format: (delivery) => (isRideList(delivery.event) ? { list: delivery } : sqsMessage(delivery, fifo)),
    preview: (each) => previewOf('list' in each ? sqsMessage(each.list, fifo) : each),
    send,
    probe: () =>
      probeQueue(fifo, async () => {
        await awaitCredentials();
        return (await client.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] }))).Attributes;
      }),
    close: async () => client.destroy(),
  };
}
