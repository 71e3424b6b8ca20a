import { tmpdir } from 'node:os';
import { describe, expect, onTestFinished, test } from 'vitest';
import { JsonText } from '../../../src/platform/exact-json.ts';
import { Outbound } from '../../../src/platform/outbound/outbound.ts';
import { minute, rufbusleBody } from '../../support/bodies.ts';
import { aDelivery } from '../../support/events.ts';
import { startRelay } from '../../support/servers/process.ts';
import { ADMIN_TOKEN, startWeiche } from '../../support/weiche.ts';
import { asReceived, deliver, mistakesIn, openTestSink, type SinkFixture, statuses } from './contract.ts';

/** A schema, exchange or topic of one test's own, on the server that its file shares. */
export interface Place {
  server: { port: number; caPath: string; kill(): Promise<void>; start(): Promise<void> };
  /** As in the configuration file. Without a `port`, the URL names the server's own. */
  settings(url?: { port?: number; login?: string; tls?: boolean }): Record<string, any>;
  /** All that have arrived so far, in the order of their arrival. */
  events(): Promise<any[]>;
  /** The same, as the text that a consumer reads. */
  texts(): Promise<string[]>;
}

const SECRETS = ['geheimnis', 'kennwort'];
const NO_SECRET = expect.not.stringMatching(SECRETS.join('|'));

async function relayTo({ server }: Place) {
  const relay = await startRelay(server.port);
  onTestFinished(() => relay.stop());
  return relay;
}

/** For `sinkContract`. */
export async function fixtureFor(place: Place): Promise<SinkFixture> {
  const relay = await relayTo(place);
  return {
    settings: place.settings({ port: relay.port }),
    secrets: SECRETS,
    received: async () => asReceived(await place.events()),
    becomeUnreachable: relay.stop,
    comeBack: relay.start,
  };
}

/** What the sinks that keep a connection to a database or broker promise besides. */
export function serverContract(kind: string, createPlace: () => Promise<Place>) {
  describe(`the ${kind} sink and its server`, () => {
    test('TLS trusts outbound.ca, and without it no private authority', async () => {
      const place = await createPlace();
      const settings = place.settings({ tls: true });
      const wary = await openTestSink(settings);
      expect(await deliver(wary, aDelivery())).toMatchObject([
        { status: 'down', reason: expect.stringContaining('the certificate is not trusted') },
      ]);
      expect(await wary.probe()).toEqual({ ok: false, detail: expect.stringContaining('outbound.ca') });

      const outbound = new Outbound({ ca: place.server.caPath }, tmpdir(), {});
      expect(statuses(await deliver(await openTestSink(settings, { outbound }), aDelivery()))).toEqual(['delivered']);
      expect(await place.events()).toHaveLength(1);
    });

    test('a wrong password takes the sink down, and is not shown', async () => {
      const sink = await openTestSink((await createPlace()).settings({ login: 'weiche:kennwort-falsch' }));
      const [outcomes, probe] = [await deliver(sink, aDelivery()), await sink.probe()];
      expect(statuses(outcomes)).toEqual(['down']);
      expect(probe).toEqual({ ok: false, detail: expect.stringContaining('Check the login') });
      expect(JSON.stringify([outcomes, probe])).toEqual(NO_SECRET);
    });

    test.each(['weiche:4711/kennwort', 'weiche:4711?kennwort', 'weiche:4711#kennwort', 'weiche:100%kennwort'])(
      'the unencoded login %s is a mistake, whose message does not quote it',
      async (login) => {
        const mistakes = mistakesIn((await createPlace()).settings({ login }));
        expect(mistakes).toContain('percent-encode');
        expect(mistakes).toEqual(NO_SECRET);
      },
    );

    test('it keeps its connection, gives up on one that falls silent, and resends nothing by itself', async () => {
      const place = await createPlace();
      const relay = await relayTo(place);
      const sink = await openTestSink({ ...place.settings({ port: relay.port }), timeout: '1500ms' });
      const [first, second, lost, last] = [aDelivery(), aDelivery(), aDelivery(), aDelivery()];
      await deliver(sink, first);
      await deliver(sink, second);
      expect(relay.connections()).toBe(1);
      relay.silence(true);
      expect(await deliver(sink, lost)).toMatchObject([{ status: 'down', reason: 'no answer in time (ETIMEDOUT)' }]);
      relay.silence(false);
      expect(statuses(await deliver(sink, last))).toEqual(['delivered']);
      expect(await place.events()).toEqual([first.event, second.event, last.event]);
    });

    test('an event without a booking, a sample, a withdrawal and a large event arrive as they are', async () => {
      const place = await createPlace();
      const deliveries = [
        aDelivery({ type: 'feed.updated', subject: undefined, state: undefined, sequence: undefined, data: undefined }),
        aDelivery({ test: true }),
        aDelivery({ type: 'booking.canceled', state: 'canceled', withdrawn: true, operator: 'taxi' }),
        aDelivery({ data: 'ü'.repeat(20_000) }),
      ];
      const outcomes = await deliver(await openTestSink(place.settings()), ...deliveries);
      expect(statuses(outcomes)).toEqual(deliveries.map(() => 'delivered'));
      expect(await place.events()).toEqual(deliveries.map(({ event }) => event));
    });

    test("a sender's own text keeps its digits", async () => {
      const place = await createPlace();
      const text = '[{"id": 820982911946154508, "price": 1.50}]';
      const delivery = aDelivery({ generic: true, state: undefined, sequence: undefined, data: new JsonText(text) });
      const sink = await openTestSink(place.settings());
      expect(sink.passesDataOn).toBe(true);
      expect(statuses(await deliver(sink, delivery))).toEqual(['delivered']);
      expect(await place.texts()).toEqual([expect.stringContaining(text)]);
    });

    test('killed under load, it loses nothing that was acknowledged, and each booking keeps its order', async () => {
      const [BOOKINGS, SENDERS, OPEN_AT_ONCE] = [120, 8, 3];
      const place = await createPlace();
      const weiche = await startWeiche({ sinks: { tested: place.settings() } });
      onTestFinished(() => weiche.dispose());
      const post = async (type: string, booking: number, at: number) => {
        const response = await weiche.post('musterstadt', rufbusleBody(type, { id: `bkg_${booking}` }, minute(at)));
        expect(response.status).toBe(202);
      };
      // The server has taken something before it is killed, however slow the machine is.
      await post('booking.created', 0, 0);
      await expect.poll(() => weiche.logged('delivered').length).toBeGreaterThan(0);

      let killed: Promise<void> | undefined;
      // Each sender cancels its bookings a little later, so that some are created before the kill and canceled after.
      async function send(sender: number) {
        const lag = OPEN_AT_ONCE * SENDERS;
        for (let booking = sender; booking < BOOKINGS + lag; booking += SENDERS) {
          if (booking > 0 && booking < BOOKINGS) await post('booking.created', booking, 0);
          if (booking >= lag) await post('booking.canceled', booking - lag, 1);
          if (booking >= BOOKINGS * 0.6) killed ??= place.server.kill();
        }
      }
      await Promise.all(Array.from({ length: SENDERS }, (_, sender) => send(sender)));
      await killed;
      await expect.poll(() => weiche.logged('sink is down').length).toBeGreaterThan(0);
      await place.server.start();

      const admin = async (method: string, path: string) => {
        const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
        return (await fetch(`${weiche.adminUrl}/api/${path}`, { method, headers })).json();
      };
      // This ends the circuit breaker's cooldown, which the test need not sit out.
      await admin('POST', 'sinks/tested/resume');
      await expect.poll(async () => (await admin('GET', 'overview')).sinks).toMatchObject([{ waiting: 0, dead: 0 }]);

      const states = new Map<string, string[]>();
      for (const { subject, state } of await place.events()) {
        const seen = states.get(subject) ?? [];
        // A copy may follow its original, but never a newer event.
        if (seen.at(-1) !== state) states.set(subject, [...seen, state]);
      }
      const expected = Array.from({ length: BOOKINGS }, (_, booking) => [`bkg_${booking}`, ['open', 'canceled']]);
      expect(Object.fromEntries(states)).toEqual(Object.fromEntries(expected));
      expect(JSON.stringify([weiche.logs, await admin('GET', 'overview')])).toEqual(NO_SECRET);
      expect(await weiche.stop()).toBe(0);
    });
  });
}
