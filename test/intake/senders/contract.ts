import { describe, expect, test } from 'vitest';
import { senderOf, sourceSettings } from '../../../src/intake/sources/registry.ts';
import type { Weiche } from '../../support/weiche.ts';

type Headers = Record<string, string>;

/** What a test knows of a sender. It is written from the sender's documentation, apart from the product's code. */
export interface SenderFixture {
  /** As in the configuration file, without the secret. */
  settings: Record<string, unknown>;
  /** An event about `subject` that occurred at `OCCURRED_AT`, with `"big":BIG` somewhere in its data. */
  request(subject: string): { body: object; headers?: Headers };
  /** What Weiche should read from it. `subject` is left out where it is the given one. */
  expected: { type: string; subject?(given: string): string; hasTime?: false };
  /** The headers that prove the body. `at` is the time of signing. */
  sign(body: string, secret: string, headers: Headers, at: Date): Headers | Promise<Headers>;
  /** The maker's own check of a request, where it publishes one. */
  isAcceptedByMaker?(body: string, headers: Headers, secret: string): unknown;
  signsTime: boolean;
  /** It sends the secret itself, which says nothing about the body. */
  sendsSecret?: true;
  ping?: { body: object; headers?: Headers };
}

export const OCCURRED_AT = '2026-08-10T14:32:05Z';
/** Stands for a whole number that a double cannot hold. */
export const BIG = '820982911946154508';

const secretOf = (text: string) => `whsec_${Buffer.from(text.padEnd(24, '.')).toString('base64')}`;
export const SECRETS = [secretOf('present'), secretOf('next')];
const WRONG_SECRET = secretOf('wrong');

/** Laid out over several lines, so that parsing and writing it again would show. */
const textOf = (body: object) => JSON.stringify(body, null, 1).replaceAll(`"${BIG}"`, BIG);

/**
 * What every sender promises. The gateway has the source `name` with `SECRETS`, and routes all of its events to the file
 * sink `archive`, which gets personal data.
 */
export function senderContract(name: string, fixture: SenderFixture, gateway: () => Weiche, archived: () => string) {
  let subjects = 1000;
  async function signed(request: { body: object | string; headers?: Headers }, secret = SECRETS[0], at = new Date()) {
    const body = typeof request.body === 'string' ? request.body : textOf(request.body);
    const headers = request.headers ?? {};
    return { body, headers: { ...headers, ...(await fixture.sign(body, secret, headers, at)) } };
  }
  async function post({ body, headers }: { body: string; headers: Headers }) {
    const response = await gateway().post(name, body, headers);
    return { status: response.status, ...((await response.json()) as object) };
  }
  const next = () => {
    const given = String(subjects++);
    return { ...fixture.request(given), subject: fixture.expected.subject?.(given) ?? given };
  };
  const eventsOf = (subject: string) =>
    gateway()
      .lines()
      .filter((event) => event.source === name && event.subject === subject);
  const STORED = { status: 202, result: 'stored' };

  describe(`the sender ${name}`, () => {
    test("a signed event is stored, read, and passed on in the sender's own text", async () => {
      const request = next();
      const sent = await signed(request);
      expect(await post(sent)).toEqual(STORED);
      await expect.poll(() => eventsOf(request.subject)).toHaveLength(1);
      const [event] = eventsOf(request.subject);
      expect(event).toMatchObject({ type: fixture.expected.type, origin: 'webhook' });
      expect(event.test).toBeUndefined();
      const sentAt = Date.parse(fixture.expected.hasTime === false ? event.receivedAt : OCCURRED_AT);
      expect(Date.parse(event.occurredAt)).toBe(sentAt);

      const line = archived()
        .split('\n')
        .find((each) => each.includes(event.id)) as string;
      const data = line.slice(line.indexOf('"data":') + '"data":'.length, -1);
      expect(data).toContain(`"big": ${BIG}`);
      expect(sent.body.replaceAll('\n', '')).toContain(data);
    });

    test('a retry is a duplicate, also under the next secret, and another event is not', async () => {
      const request = next();
      expect(await post(await signed(request, SECRETS[0], new Date(Date.now() - 60_000)))).toEqual(STORED);
      expect(await post(await signed(request, SECRETS[1]))).toEqual({ status: 200, result: 'duplicate' });
      expect(await post(await signed(next()))).toEqual(STORED);
    });

    test('nothing unverified is stored, and a refusal gives no secret away', async () => {
      const request = next();
      const good = await signed(request);
      const proofs = Object.keys(good.headers).filter((header) => !(header in (request.headers ?? {})));
      const withHeader = (header: string, value: string) => ({
        ...good,
        headers: { ...good.headers, [header]: value },
      });
      const bad = [
        { ...good, headers: request.headers ?? {} },
        await signed(request, WRONG_SECRET),
        ...proofs.flatMap((header) => ['', 'x', good.headers[header].slice(0, -4)].map((to) => withHeader(header, to))),
        ...(fixture.sendsSecret ? [] : [{ ...good, body: `${good.body} ` }]),
      ];
      for (const each of bad) {
        const answer = await post(each);
        expect(answer, JSON.stringify(each.headers)).toEqual({ status: 401, error: expect.any(String) });
        for (const secret of SECRETS) expect(JSON.stringify([answer, gateway().logs])).not.toContain(secret);
      }
      expect(await post(good)).toEqual(STORED);
    });

    if (fixture.signsTime) {
      test.each([-6, 6])('a request that was signed %i minutes from now is refused', async (minutes) => {
        const answer = await post(await signed(next(), SECRETS[0], new Date(Date.now() + minutes * 60_000)));
        expect(answer).toEqual({ status: 401, error: expect.stringContaining('stale timestamp') });
      });
    }

    test.each(['<xml/>', '"text"', '{"cut":'])('the signed body %s is quarantined', async (body) => {
      expect(await post(await signed({ ...next(), body }))).toEqual({ status: 202, result: 'quarantined' });
    });

    if (fixture.ping) {
      test('a ping is answered, and not stored', async () => {
        expect(await post(await signed(fixture.ping as { body: object }))).toEqual({ status: 200, result: 'ping' });
      });
    }

    test('each sample is a new event, marked as a test and signed as the sender would', async () => {
      const sender = senderOf(sourceSettings.parse({ ...fixture.settings, secret: SECRETS }));
      const [type] = sender.eventTypes;
      for (const now of [new Date(), new Date()]) {
        const body = JSON.stringify(sender.sample(type, now));
        const given = sender.sampleHeaders?.(type, now) ?? {};
        const headers = sender.signature.sign(SECRETS[0], Buffer.from(body), given, now.getTime()) as Headers;
        expect(headers).toMatchObject(await fixture.sign(body, SECRETS[0], headers, now));
        if (fixture.isAcceptedByMaker) expect(await fixture.isAcceptedByMaker(body, headers, SECRETS[0])).toBeTruthy();
        expect(await post({ body, headers })).toEqual(STORED);
      }
      const samples = () =>
        gateway()
          .lines()
          .filter((event) => event.source === name && event.test);
      await expect.poll(samples).toMatchObject([{ type }, { type }]);
    });
  });
}
