import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { buffer, text } from 'node:stream/consumers';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { simpleParser } from 'mailparser';
import { SMTPServer } from 'smtp-server';
import type { Random } from '../../src/cli/simulator/random.ts';
import { listenOnLoopback } from '../support/loopback-server.ts';
import type { Message, SinkRecord } from './checker/records.ts';
import { messageIn } from './senders.ts';
import { bookingNumber } from './traffic.ts';

export type Mood = 'well' | 'hang' | 'throttle' | 'partial' | 'credentials' | 'cut';

/** What a receiving system has taken, and how it behaves now. */
export class Inbox {
  readonly taken: Message[] = [];
  readonly refused: Message[] = [];
  readonly failed: Message[] = [];
  mood: Mood = 'well';
  newestBooking = 0;
  /** What the next new event is singled out for. */
  singlesOut: 'refused' | 'failed' | undefined;
  readonly singledOut = new Map<string, 'refused' | 'failed'>();
  readonly #seen = new Set<string>();

  constructor(readonly random: Random) {}

  offer(json: string, isRepeat = false): 'taken' | 'refused' | 'failed' {
    const message = messageIn(json, performance.now());
    if (this.singlesOut && !this.#seen.has(message.id)) {
      this.singledOut.set(message.id, this.singlesOut);
      this.singlesOut = undefined;
    }
    const isUnlucky = this.mood === 'partial' && this.random.chance(0.3);
    const verdict = this.singledOut.get(message.id) ?? (isUnlucky ? 'failed' : undefined);
    if (verdict) {
      this[verdict].push(message);
      return verdict;
    }
    if (!isRepeat) this.taken.push(message);
    this.#seen.add(message.id);
    this.newestBooking = Math.max(this.newestBooking, bookingNumber(message.subject));
    return 'taken';
  }

  get cutsReply(): boolean {
    return this.mood === 'cut' && this.random.chance(0.5);
  }
}

export interface Sink {
  settings: object;
  /** The highest number among the bookings that it has got. */
  newestBooking?(): number | Promise<number>;
  record(): Promise<Partial<SinkRecord>>;
}

/** A sink whose server runs in the campaign's process. */
export interface RemoteSink extends Sink {
  inbox: Inbox;
  start(): Promise<void>;
  stop(): Promise<void>;
}

const sinkOf = (inbox: Inbox, settings: object) => ({
  inbox,
  settings,
  newestBooking: () => inbox.newestBooking,
  record: async () => ({ taken: inbox.taken, refused: inbox.refused, failed: inbox.failed }),
});

type Answer = [status: number, body?: object, headers?: Record<string, string>];

/** A request that hangs is worked on once the hang is over, unless its sender has given up. */
function serve(inbox: Inbox, answer: (body: string, request: IncomingMessage) => Answer) {
  const listener = async (request: IncomingMessage, response: ServerResponse) => {
    const body = await text(request).catch(() => undefined);
    while (inbox.mood === 'hang' && !response.destroyed) await sleep(50);
    // The end of the connection is read one turn of the event loop after its last request.
    await nextTurn().then(() => nextTurn());
    if (!body || response.destroyed || request.socket.readableEnded) return;
    const [status, json = {}, headers] = answer(body, request);
    if (inbox.cutsReply) response.destroy();
    else response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(json));
  };
  return listenOnLoopback(createServer({ keepAliveTimeout: 60_000 }, listener));
}

export async function startQueue(name: string, random: Random): Promise<RemoteSink> {
  const inbox = new Inbox(random);
  const deduplicationIds = new Set<string>();
  const error = (status: number, code: string): Answer => [status, { __type: `com.amazonaws.sqs#${code}` }];
  const server = await serve(inbox, (body) => {
    if (inbox.mood === 'throttle') return error(400, 'RequestThrottled');
    if (inbox.mood === 'credentials') return error(403, 'InvalidClientTokenId');
    const result = { Successful: [] as object[], Failed: [] as object[] };
    for (const { Id, MessageBody, MessageDeduplicationId: key } of JSON.parse(body).Entries) {
      const verdict = inbox.offer(MessageBody, deduplicationIds.has(key));
      if (verdict === 'taken' && key) deduplicationIds.add(key);
      if (verdict === 'taken') result.Successful.push({ Id, MessageId: Id });
      else if (verdict === 'failed') result.Failed.push({ Id, SenderFault: false, Code: 'InternalError' });
      else result.Failed.push({ Id, SenderFault: true, Code: 'InvalidMessageContents' });
    }
    return [200, result];
  });
  const queueUrl = `http://127.0.0.1:${server.port}/000000000000/${name}`;
  const credentials = { accessKeyId: 'test', secretAccessKey: 'test' };
  return { ...server, ...sinkOf(inbox, { type: 'sqs', queueUrl, credentials }) };
}

/** `onRequest` is told the `X-Node` header. */
export async function startEndpoint(random: Random, onRequest?: (node: string) => void): Promise<RemoteSink> {
  const inbox = new Inbox(random);
  const server = await serve(inbox, (body, { headers }) => {
    onRequest?.(String(headers['x-node']));
    if (inbox.mood === 'throttle') return [429, {}, { 'retry-after': '1' }];
    if (inbox.mood === 'credentials') return [401];
    return [{ taken: 200, refused: 422, failed: 500 }[inbox.offer(body)]];
  });
  return { ...server, ...sinkOf(inbox, { type: 'http', url: `http://127.0.0.1:${server.port}` }) };
}

export async function startMailbox(random: Random): Promise<RemoteSink> {
  const inbox = new Inbox(random);
  const refusal = (responseCode?: number) => (responseCode ? Object.assign(new Error('no'), { responseCode }) : null);
  const smtp: any = new SMTPServer({
    disabledCommands: ['STARTTLS', 'AUTH'],
    disableReverseLookup: true,
    noDelay: true,
    // A login that fails for the moment. After one that is refused for good, Weiche rightly waits for minutes.
    onMailFrom: (_address, _session, done) => done(refusal({ throttle: 421, credentials: 454 }[inbox.mood])),
    async onData(stream, { id }, done) {
      const raw = await buffer(stream).catch(() => undefined);
      if (!raw) return;
      const { text = '' } = await simpleParser(raw, { skipTextToHtml: true });
      const code = { refused: 554, failed: 451 }[inbox.offer(text)];
      if (!inbox.cutsReply) return done(refusal(code));
      for (const connection of smtp.connections) if (connection.id === id) connection.close();
    },
  }).on('error', () => {});
  const server = await listenOnLoopback(smtp.server);
  const mail = { from: 'weiche@example.org', to: 'leitstelle@example.org', text: '{{ event }}' };
  return { ...server, ...sinkOf(inbox, { type: 'email', smtp: `smtp://127.0.0.1:${server.port}`, ...mail }) };
}
