import { describe, expect, test } from 'vitest';
import { BASE, errorsOf, load, warningsOf } from './load.ts';

const route = (keys: string) => `${BASE}  - { name: r, to: [archive, dispatch], ${keys} }`;
const matching = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

describe('errors', () => {
  test('an unset mail password is one error', async () => {
    const smtp = '{ host: mail.example, user: weiche, password: "${UNSET}" }';
    const mail = `sinks:\n  mail: { type: email, smtp: ${smtp}, from: a@example.org, to: b@example.org }`;
    expect(await errorsOf(BASE.replace('sinks:', mail))).toEqual(matching(/UNSET is not set/));
  });

  test('come all at once, each on its line, with the nearest name', async () => {
    const errors = await errorsOf(
      `Retention: 3d
x-shared: &shared
  personalDta: include
sources:
  musterstadt:
    type: rufbusle
    secret: [\${RUFBUSLE_SECRT}]
  praxis: { type: bookbse }
sinks:
  archive: { <<: *shared, type: file, path: "\${file:absent}" }
  mail:
    type: email
    smtp: { host: mail.example, prot: 25 }
    form: a@example.org
    to: b@example.org
    to: c@example.org
routes:
  - name: one
    from: mustrstadt
    events:
      - booking.created
      - booking.cancled
    to: archiv
  - name: one
    folow: false
    when: data.wheelchairUser > 0
    to: mail`,
      { '.env': 'RUFBUSLE_SECRET=x' },
    );
    expect(errors).toEqual(
      matching(
        /^1: unknown key "Retention"; did you mean "retention"/,
        /^3: unknown key "personalDta" in sinks.archive; did you mean "personalData"/,
        /^7: .*RUFBUSLE_SECRT is not set.*did you mean RUFBUSLE_SECRET.*\$\{RUFBUSLE_SECRT:-\} lets the source start/,
        /^8: sources.praxis.type: .*did you mean "bookbase"/,
        /^10: sinks.archive.path: .*absent does not exist/,
        /^13: unknown key "prot" in sinks.mail.smtp; did you mean "port"/,
        /^14: unknown key "form" .*did you mean "from"/,
        /^16: "to" is already set on line 15/,
        /^19: .*unknown source "mustrstadt"; did you mean "musterstadt"/,
        /^22: .*did you mean "booking.canceled"/,
        /^23: .*unknown sink "archiv"; did you mean "archive"/,
        /^24: .*already named "one"/,
        /^25: .*did you mean "follow"/,
        /^26: .*did you mean "data.wheelchairUsers"/,
      ),
    );
  });

  test.each([
    ['sources: { gateway: { type: bookbase } }', /cannot be named "gateway"/],
    ['sources: { müller: { type: bookbase } }', /no umlauts/],
    ['sources: { m: { type: bookbase, secret: $PATH } }', /needs braces: \$\{PATH\}/],
    ['sinks: { a: { path: x } }', /sinks.a.type: is required; expected one of .*file/],
    ['sinks: { a: { type: file } }', /sinks.a.path: is required/],
    ['retention: 3d\npersonalDataRetention: 4d', /^2: .*not be longer/],
    ['listen: 0.0.0.0:8081', /both use port 8081/],
    ['listen: 127.0.0.1:70000', /up to 65535/],
    ['admin: { token: same, viewerToken: same }', /must differ/],
    ['admin: { token: 1234 }', /put it in quotes/],
    ['instance: ${A', /must start \$\{VAR\}/],
    [`${BASE}  - name: r\n    to: archive, dispatch`, /as a list/],
    [route('from: '), /has no value/],
    [route('events: []'), /at least one/],
    [route('events: Booking.Created'), /did you mean "booking.created"/],
    [route('events: bookings.*'), /did you mean "booking.\*"/],
    [route('when: data.seats = 2'), /not a valid condition.*CEL has ==/],
    [route('when: data.seats'), /true or false/],
    [route(`when: 'data.seats == "2"'`), /int == string/],
    [route('when: has(data.seets)'), /did you mean "data.seats"/],
    [route('when: data.note == 1'), /raw\.data\.note/],
    [route('when: seats > 1'), /did you mean "data.seats"/],
    [route('from: praxis, when: data.seats > 1'), /no event that this route takes has data.seats/],
    [route(`when: 'ride.weekday in ["sat", "Sunday"]'`), /did you mean "sun"/],
    [route(`when: 'event.type == "booking.no_show"'`), /did you mean "booking.noshow"/],
    [route(`when: 'data.id.matches("(")'`), /not a regular expression/],
    [route('during: {}'), /a window needs/],
    [route('during: { weekday: sat }'), /did you mean "weekdays"/],
    [route('during: [{ hours: "08:00" }]'), /expected hours/],
    [route('during: { dates: 2027-02-30 }'), /real date/],
    [route('during: { except: 2027-03-02..2027-03-01 }'), /earlier date first/],
  ])('case %#', async (yaml, message) => expect(await errorsOf(yaml)).toEqual(matching(message)));

  test.each([
    ['mustrstadt', /sinks.feed.source: unknown source "mustrstadt"; did you mean "musterstadt"/],
    ['praxis', /sinks.feed.source: .*has no "api"/],
  ])('a gtfs sink cannot fetch through %s', async (source, message) => {
    const yaml = BASE.replace('sinks:', `sinks:\n  feed: { type: gtfs, source: ${source} }`);
    expect(await errorsOf(yaml)).toContainEqual(expect.stringMatching(message));
  });

  test('two gtfs sinks cannot publish to one file', async () => {
    const feed = (name: string, path: string) =>
      `\n  ${name}: { type: gtfs, url: "https://feeds.example", path: ${path} }`;
    const yaml = BASE.replace('sinks:', `sinks:${feed('one', 'gtfs.zip')}${feed('two', './gtfs.zip')}`);
    expect(await errorsOf(yaml)).toEqual([expect.stringMatching(/sinks.two.path: the sink "one" publishes/)]);
  });

  test.each([
    ['http://kreis:2027#Geheim@host/', false],
    ['http://kreis.amt:#Geheim@crm.example', false],
    ['https://kreis:2027/Geheim@crm.example/in', false],
    ['https://kreis:2027?Geheim@crm.example:8443/in', false],
    ['http://kreis:2027%23Geheim@host/', true],
    ['https://kreis.webhook.office.com/webhookb2/1a@2b/IncomingWebhook/3c', true],
    ['http://crm:8080/in?from=amt@kreis.example', true],
  ])('refuse a URL only where a password would be taken for its host: %s', async (url, isClear) => {
    for (const type of ['http', 'gtfs']) {
      const errors = await errorsOf(BASE.replace('sinks:', `sinks:\n  out: { type: ${type}, url: "${url}" }`));
      expect(errors).toEqual(isClear ? [] : matching(/sinks.out.url: the host is unclear/));
      expect(errors.join()).not.toContain('Geheim');
    }
  });

  test('never quote a secret, however it trips the parser or the schema', async () => {
    const secret = 'Xq7hunter2';
    const spoilt = [...'*!@`%|>{["\'', '!!', '"\\', 'a: ', 'a,', '${', '- ', '? '].map((start) => start + secret);
    const files = spoilt.flatMap((text) => [`admin:\n  token: ${text}`, `admin: { token: ${text} }`]);
    files.push(`admin: { token:${secret} }`, `admin: { token: { ${secret} } }`, `admin:\n  token:${secret}`);
    for (const key of ['listen', 'redis', 'logLevel', 'retention', 'publicUrl', 'sinks']) files.push(`${key}: \${S}`);
    files.push(route('from: ${S}'), route('when: ${S} > 1'));
    const errors = await Promise.all(files.map((yaml) => errorsOf(yaml, { '.env': `S=${secret}` })));
    expect(errors.filter((found) => found.length > 0).length).toBeGreaterThan(40);
    expect(errors.flat().filter((message) => message.includes('hunter2'))).toEqual([]);
  });
});

describe('warnings', () => {
  test.each([
    [route('events: [booking.*, gateway.*]'), []],
    [route('events: [booking.created, booking.changed, booking.rescheduled, booking.cancelled]'), []],
    [
      route('from: musterstadt, events: [booking.created, booking.cancelled]'),
      [/no route takes/, /"archive" gets booking.created .* never booking.changed/, /"dispatch" gets/],
    ],
    [route('events: booking.*, when: has(data.seats) && data.wheelchairUsers > 0'), []],
    [route('events: booking.*, when: data.seats > 1'), [/data.seats is missing for the source praxis/]],
    [route('when: ride.daysUntil < 1'), [/ride.daysUntil is missing for feed.updated/]],
    [route('events: booking.*, when: ride.minutesUntil < 9'), [/missing for the source musterstadt .*gtfs sink/]],
    [route('events: [booking.*, trip.delayed]'), [/knows no event type "trip.delayed"/]],
    [
      route('from: musterstadt, events: [booking.canceled, booking.confirmed]'),
      [/^3: sources.praxis: no route takes/, /none of this route's sources .* booking.confirmed/],
    ],
    [
      `${route('events: booking.completed')}\n  - { name: new, from: praxis, events: booking.created, to: dispatch }`,
      [/^9: .*"dispatch" gets booking.created from "praxis" but never booking.canceled/],
    ],
    [`${route('')}\n  - { name: rest, otherwise: true, to: archive }`, [/^9: .*never applies.*"r"/]],
    [`${route('events: booking.*')}\n  - { name: rest, otherwise: true, to: archive }`, []],
    [`${route('during: { weekdays: sat }')}\n  - { name: rest, otherwise: true, to: archive }`, []],
    [
      route('events: "*"').replace('file, path: d.jsonl', 'http, url: "https://crm.example", secret: my-secret'),
      [/^6: sinks.dispatch.secret: .*raw key/],
    ],
    [route('').replace('s2', '"${UNSET:-}"'), [/^3: .*no secret/]],
    [`${route('')}\nadmin: { token: '1234' }`, [/^9: admin.token: .*can be guessed/]],
    [`${route('')}\n  - { name: list, events: rides.listed, to: archive }`, [/^9: .*has a "rideList"/]],
    [
      route('from: musterstadt, when: ride.line == "R7", events: booking.*')
        .replace('sinks:', 'sinks:\n  feed: { type: gtfs, url: "https://feeds.example/gtfs.zip" }')
        .concat(
          '\n  - { name: refetch, events: feed.updated, to: feed }\n  - { name: rest, from: praxis, to: archive }',
        ),
      [],
    ],
  ])('case %#', async (yaml, expected) => expect(await warningsOf(yaml)).toEqual(matching(...expected)));

  test('one route alone will do for the list', async () => {
    expect((await load(`${BASE}  name: only\n  to: archive`)).routes).toMatchObject([
      { name: 'only', to: ['archive'] },
    ]);
  });
});
