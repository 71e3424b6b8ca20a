import { tmpdir } from 'node:os';
import { pino } from 'pino';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Delivery, Outcome, Sink, SinkContext } from '../../../src/delivery/sinks/sink.ts';
import { inEnglish } from '../../../src/events/wording/reasons.ts';
import { destinationOf, openSink, sinkSettings } from '../../../src/gateway/config/sinks.ts';
import { Outbound } from '../../../src/platform/outbound/outbound.ts';
import { aDelivery, HOSTILE_TEXT, NON_ASCII_TEXT } from '../../support/events.ts';

/** A real destination for one test. Whoever makes it cleans it up with `onTestFinished`. */
export interface SinkFixture {
  /** As in the configuration file. */
  settings: Record<string, unknown>;
  /** Those of the settings' values that no reason, preview or probe may show. */
  secrets: string[];
  /** For each message that has arrived: text that names its booking, and the boarding stop as its reader sees it. */
  received(): Promise<{ booking: string; boardingStop: string }[]>;
  becomeUnreachable(): Promise<void>;
  comeBack(): Promise<void>;
  /** Makes the destination turn messages down with these words. For a destination that `replies`. */
  rejectWith?(words: string): void | Promise<void>;
}

/** For a sink whose message is the event itself. */
export function asReceived(events: any[]) {
  return events.map((event) => ({ booking: event.subject, boardingStop: event.ride.boardingStop }));
}

/** Opens a sink from settings as they stand in the configuration file, and closes it after the test. */
export async function openTestSink(settings: unknown, context: Partial<SinkContext> = {}): Promise<Sink> {
  const outbound = context.outbound ?? new Outbound({}, tmpdir(), {});
  const defaults = { name: 'tested', baseDir: tmpdir(), dataDir: tmpdir(), instance: 'weiche' };
  const log = pino({ level: 'silent' });
  const sink = await openSink(sinkSettings.parse(settings), { ...defaults, log, ...context, outbound });
  onTestFinished(async () => {
    await sink.close();
    await outbound.close();
  });
  return sink;
}

/** The outcomes with each reason and note in English. Fails for one that is text already, and so has no German. */
export function inWords(outcomes: Outcome[]): Outcome[] {
  const worded = (part: object): any => {
    const entries = Object.entries(part).map(([key, value]) => {
      if (key === 'recipients') return [key, value?.map(worded)];
      if (value === undefined || (key !== 'reason' && key !== 'note')) return [key, value];
      expect(value).toHaveProperty('code');
      return [key, inEnglish(value)];
    });
    return Object.fromEntries(entries);
  };
  return outcomes.map(worded);
}

export async function deliver(sink: Sink, ...deliveries: Delivery[]): Promise<Outcome[]> {
  return inWords(await sink.send(deliveries.map((delivery) => sink.format(delivery))));
}

/** The messages of the mistakes in a sink's settings. */
export function mistakesIn(settings: unknown): string {
  return JSON.stringify(sinkSettings.safeParse(settings).error?.issues ?? []);
}

export const statuses = (outcomes: Outcome[]) => outcomes.map((outcome) => outcome.status);

/** The part of the contract that also holds for a sink without a destination. */
export async function expectDiscreet(sink: Sink, { settings, secrets }: Pick<SinkFixture, 'settings' | 'secrets'>) {
  const preview = sink.preview(sink.format(aDelivery()));
  expect(preview).toContain('Rathaus');
  const probe = await sink.probe();
  expect(probe).toEqual({ ok: true, detail: expect.stringMatching(/\w/) });
  const shown = JSON.stringify([preview, probe, destinationOf(sinkSettings.parse(settings))]);
  for (const secret of secrets) expect(shown).not.toContain(secret);
}

/** What every sink promises, whatever it talks to. */
export function sinkContract(kind: string, createFixture: () => Promise<SinkFixture>, { replies = true } = {}) {
  async function setUp() {
    const fixture = await createFixture();
    const sink = await openTestSink(fixture.settings);
    const batch = Array.from({ length: Math.min(sink.batchSize, 10) }, () => aDelivery());
    const expectNoSecretIn = (shown: unknown) => {
      for (const secret of fixture.secrets) expect(JSON.stringify(shown)).not.toContain(secret);
    };
    const expectArrived = async (deliveries: Delivery[]) => {
      const bookings = (await fixture.received()).map((message) => message.booking);
      expect(bookings).toHaveLength(deliveries.length);
      for (const { event } of deliveries) expect(bookings).toContainEqual(expect.stringContaining(`${event.subject}`));
    };
    return { fixture, sink, batch, expectNoSecretIn, expectArrived };
  }

  describe(`the ${kind} sink keeps the contract`, () => {
    test('it delivers what it formatted, with one outcome for each message', async () => {
      const { sink, batch, expectArrived } = await setUp();
      expect(statuses(await deliver(sink, ...batch))).toEqual(batch.map(() => 'delivered'));
      await expectArrived(batch);
    });

    test('it takes as many calls at once as it says', async () => {
      const { sink, expectArrived } = await setUp();
      const deliveries = Array.from({ length: Math.min(sink.concurrency, 8) }, () => aDelivery());
      const outcomes = await Promise.all(deliveries.map((delivery) => deliver(sink, delivery)));
      expect(statuses(outcomes.flat())).toEqual(deliveries.map(() => 'delivered'));
      await expectArrived(deliveries);
    });

    test.each([
      ['hostile', HOSTILE_TEXT],
      ['non-ASCII', NON_ASCII_TEXT],
    ])('%s text arrives as text', async (_, boardingStop) => {
      const { fixture, sink } = await setUp();
      expect(statuses(await deliver(sink, aDelivery({ ride: { boardingStop } })))).toEqual(['delivered']);
      // A sink that writes for people may fold line breaks.
      const folded = (text: string) => text.replace(/\s+/g, ' ').trim();
      const arrived = (await fixture.received()).map((message) => folded(message.boardingStop));
      expect(arrived).toEqual([expect.stringContaining(folded(boardingStop))]);
    });

    test('it is down while the destination is away, and recovers', async () => {
      const { fixture, sink, batch, expectNoSecretIn, expectArrived } = await setUp();
      const first = aDelivery();
      await deliver(sink, first);
      await fixture.becomeUnreachable();
      const outcomes = await deliver(sink, ...batch);
      expect(outcomes).toEqual(
        batch.map(() => expect.objectContaining({ status: 'down', reason: expect.any(String) })),
      );
      const probe = await sink.probe();
      expect(probe.ok).toBe(false);
      expectNoSecretIn([outcomes, probe]);

      await fixture.comeBack();
      expect(statuses(await deliver(sink, ...batch))).toEqual(batch.map(() => 'delivered'));
      await expectArrived([first, ...batch]);
    });

    test('formatting, previewing and probing deliver nothing and show no secret', async () => {
      const { fixture, sink } = await setUp();
      await expectDiscreet(sink, fixture);
      expect(await fixture.received()).toEqual([]);
    });

    if (!replies) return;

    test("a reason holds neither a secret nor the other side's words", async () => {
      const { fixture, sink, expectNoSecretIn } = await setUp();
      await fixture.rejectWith('no ride for Erika Mustermann');
      const [outcome] = await deliver(sink, aDelivery());
      expect(outcome).toMatchObject({
        reason: expect.not.stringContaining('Mustermann'),
        reply: expect.stringContaining('Mustermann'),
      });
      expectNoSecretIn(outcome);
    });
  });
}
