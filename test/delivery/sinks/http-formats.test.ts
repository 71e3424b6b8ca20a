// Slack's message is also checked by the type checker, against Slack's own types.

import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ALARM_KINDS } from '../../../src/events/event-types.ts';
import { launchChromium } from '../../admin/dashboard/browser.ts';
import { anEvent, HOSTILE_TEXT, NON_ASCII_TEXT } from '../../support/events.ts';
import { startNtfy } from '../../support/servers/ntfy.ts';
import { deliver, mistakesIn, openTestSink, statuses } from './contract.ts';
import { anAlarm, anAppointment, anOwnEvent, aRide, aRideList, sendBeforeTheRides } from './email-events.ts';

const MAIL = { type: 'email', smtp: 'smtp://127.0.0.1:25', from: 'weiche@example.org', to: 'a@example.org' };
const LINKS = [{ label: 'Bestätigen; "oder", nicht', url: 'https://weiche.example/confirm/a?b=1&c=2' }];
const MARKUP = '<!here> [a](http://x.example) *b* {{DATE(2026-01-01T00:00:00Z)}} =?UTF-8?B?eA==?=';
const withStop = (boardingStop: string) => aRide({}, { ride: { ...anEvent().ride, boardingStop } });

function aLongList(count: number) {
  const ride = { boardingStop: NON_ASCII_TEXT, alightingStop: '"'.repeat(80), departure: '2026-08-12T05:40:00.000Z' };
  const bookings = Array.from({ length: count }, (_, n) => ({ id: `bkg_${n}`, seats: 1, wheelchairUsers: 0, ride }));
  const sums = { seats: count, wheelchairUsers: 0 };
  const trips = [{ date: '2026-08-12', ...sums, bookings }];
  return anOwnEvent('rides.listed', aRideList({ trips, totals: { bookings: count, ...sums } }));
}

const LONG_LIST = aLongList(5000);
const HUGE = anEvent({
  type: '東'.repeat(1000),
  data: Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`field${n}`, '東'.repeat(1000)])),
});
const EVENTS = [
  aRide({ wheelchairUsers: 1 }, { test: true }),
  aRide({}, { ride: { pickupFrom: '2026-08-12T07:00:00Z', pickupUntil: '2026-08-12T10:00:00Z' } }),
  ...[HOSTILE_TEXT, NON_ASCII_TEXT, MARKUP].map(withStop),
  anAppointment({ status: 'pending' }),
  ...ALARM_KINDS.map((kind) => anAlarm(kind, { sink: 'crm' })),
  anAlarm('sink_down', { sink: 'crm', clearedAt: '2026-08-10T15:00:00Z' }),
  anOwnEvent('feed.rejected', { feed: 'plan', reason: 'trips.txt is missing' }),
  anOwnEvent('rides.listed', aRideList()),
  LONG_LIST,
  HUGE,
];

sendBeforeTheRides();

const deliveryOf = (event, circumstances = {}) => ({ event, key: event.id, circumstances });

async function formatter(settings) {
  const sink = await openTestSink({ type: 'http', url: 'https://chat.example/secret-topic', ...settings });
  return (event, circumstances?) => String((sink.format(deliveryOf(event, circumstances)) as any).body);
}

async function mails(language = 'de'): Promise<any[]> {
  const sink = await openTestSink({ ...MAIL, language });
  return EVENTS.map((event) => sink.format(deliveryOf(event)));
}

/** A message is its mail's text, or says that it is shortened, and of a list how many bookings it shows. */
function expectWordsOfMail(text: string, mail, event) {
  if (event === HUGE) return expect(text).toMatch(/^! Gekürzt: Diese Nachricht/);
  if (event !== LONG_LIST) return expect(text).toBe(mail.text.trim());
  const shown = text.match(/bkg_\d+/g).length;
  expect(shown).toBeGreaterThan(5);
  expect(text).toContain(`! Gekürzt: Hier stehen nur ${shown} von 5.000 Buchungen.`);
  expect(text).not.toContain('Anhang');
}

describe('ntfy', () => {
  let ntfy: Awaited<ReturnType<typeof startNtfy>>;
  beforeAll(async () => {
    ntfy = await startNtfy();
  });
  async function push(topic: string, deliveries, settings = {}) {
    const sink = await openTestSink({ type: 'http', format: 'ntfy', url: `${ntfy.url}/${topic}`, ...settings });
    for (const delivery of deliveries) expect(statuses(await deliver(sink, delivery))).toEqual(['delivered']);
    return ntfy.messages(topic);
  }

  test("every kind of event arrives in its mail's words", async () => {
    const pushes = await push(
      'kinds',
      EVENTS.map((event) => deliveryOf(event)),
    );
    for (const [index, mail] of (await mails()).entries()) {
      const { title, message, priority, content_type } = pushes[index];
      expect(title.replaceAll('=?', '= ?')).toBe(mail.subject);
      expectWordsOfMail(message, mail, EVENTS[index]);
      expect([priority, content_type]).toEqual([undefined, undefined]);
    }
  });

  test('a preview shows the title, and not the topic', async () => {
    const sink = await openTestSink({ type: 'http', format: 'ntfy', url: `${ntfy.url}/secret-topic` });
    const preview = sink.preview(sink.format(deliveryOf(aRide())));
    expect(preview).toContain('x-title: Neue Buchung: Mi 12.08. 07:40 Rathaus → Bahnhof');
    expect(preview).not.toContain('secret-topic');
  });

  test('links are buttons, and short notice outranks a configured priority', async () => {
    const soon = aRide({}, { ride: { departure: '2026-08-10T15:30:00Z' } });
    const settings = { language: 'en', headers: { Priority: 'low' } };
    expect(await push('links', [deliveryOf(soon, { links: LINKS }), deliveryOf(aRide())], settings)).toMatchObject([
      { title: expect.stringMatching(/^Short notice, New/), priority: 5, actions: [{ action: 'view', ...LINKS[0] }] },
      { priority: 2 },
    ]);
  });
});

describe('Slack', () => {
  const elementsOf = (body: string) => JSON.parse(body).blocks[0].elements[0].elements;

  test("every kind of event is literal text in its mail's words, with the subject for the phone", async () => {
    const format = await formatter({ format: 'slack' });
    for (const [index, mail] of (await mails()).entries()) {
      const body = format(EVENTS[index]);
      const { text, mrkdwn } = JSON.parse(body);
      expect(body.length).toBeLessThan(12_000);
      expect([mrkdwn, /[<>]/.test(text)]).toEqual([false, false]);
      const unescaped = text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
      expect(unescaped.replaceAll('=?', '= ?')).toBe(mail.subject);
      // Slack refuses an empty text.
      expect(elementsOf(body).filter((each) => each.type !== 'text' || !each.text)).toEqual([]);
      expectWordsOfMail(
        elementsOf(body)
          .map((each) => each.text)
          .join(''),
        mail,
        EVENTS[index],
      );
    }
  });

  test('a link survives the shortening', async () => {
    const body = (await formatter({ format: 'slack' }))(HUGE, { links: LINKS });
    expect(elementsOf(body).at(-1)).toMatchObject({ type: 'link', text: LINKS[0].label, url: LINKS[0].url });
  });
});

describe('Teams', () => {
  let browser;
  afterAll(() => browser?.close());

  test("Microsoft's renderer finds no fault in any card, and shows the mail's words as text", async () => {
    const format = await formatter({ format: 'teams' });
    const bodies = EVENTS.map((event) => format(event, { links: LINKS }));
    for (const body of bodies) expect(body.length * 2).toBeLessThan(28_000);
    const cards = bodies.map((body) => JSON.parse(body).attachments[0].content);

    browser = await launchChromium();
    const page = await browser.newPage();
    const require = createRequire(import.meta.url);
    const renderer = require.resolve('adaptivecards/dist/adaptivecards.min.js');
    await page.addScriptTag({ content: readFileSync(renderer, 'utf8') });
    const faulty = { ...cards[0], body: [{ ...cards[0].body[0], spacing: 'Tight' }] };
    const rendered = await page.evaluate(
      (all) =>
        all.map((json) => {
          const { AdaptiveCard, SerializationContext, Versions } = (window as any).AdaptiveCards;
          const [card, context] = [new AdaptiveCard(), new SerializationContext(Versions.v1_4)];
          card.parse(json, context);
          const element = card.render();
          return {
            faults: context.eventCount + card.validateProperties().validationEvents.length,
            lines: [...element.querySelectorAll('.ac-textRun')].map((run) => run.textContent),
            links: card.getAllActions().map(({ title, url }) => ({ label: title, url })),
            markup: element.querySelectorAll('a, script, b, em, strong').length,
          };
        }),
      [...cards, faulty],
    );
    expect(rendered.at(-1).faults).toBe(1);
    for (const [index, mail] of (await mails()).entries()) {
      expect(rendered[index]).toMatchObject({ faults: 0, markup: 0, links: LINKS });
      const text = mail.text.replaceAll('\n\n', '\n').replace(/\{(?=\{)/g, '{ ');
      expectWordsOfMail(rendered[index].lines.join('\n'), { text }, EVENTS[index]);
    }
  });
});

test("a template's `summary` is the mail's subject, in the sink's language", async () => {
  const format = await formatter({ language: 'en', body: '["{{ summary }}", {{ links | json }}]' });
  for (const [index, mail] of (await mails('en')).entries()) {
    const [summary, links] = JSON.parse(format(EVENTS[index], { links: LINKS }));
    expect([summary.replaceAll('=?', '= ?'), links]).toEqual([mail.subject, LINKS]);
  }
});

test('only a sink that words its events reads the store', async () => {
  const readsStore = async (settings) =>
    'function' === typeof (await openTestSink({ type: 'http', url: 'https://a.example/b', ...settings })).lookUp;
  const worded = [{ format: 'teams' }, { body: '"{{ summary }}"' }, { headers: { Title: '{{ summary }}' } }];
  for (const settings of worded) expect(await readsStore(settings)).toBe(true);
  for (const settings of [{}, { body: '"{{ event.id }}"' }]) expect(await readsStore(settings)).toBe(false);
});

test.each([
  [{ format: 'slack', body: '{}' }, 'only one of the two'],
  [{ format: 'teams', method: 'PUT' }, 'sent by POST'],
  [{ format: 'ntfy', headers: { 'Content-Type': 'text/markdown' } }, '`format` sets this header'],
  [{ format: 'ntfy', url: 'https://ntfy.example/' }, 'must end in the topic'],
  [{ format: 'ntfy', url: 'https://ntfy.example/büro' }, 'must end in the topic'],
])('%j does not load', (settings, message) => {
  expect(mistakesIn({ type: 'http', url: 'https://chat.example/topic', ...settings })).toContain(message);
});
