import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { runCheck } from '../../src/admin/doctor/check.ts';
import { conditionCheck } from '../../src/admin/doctor/condition-check.ts';
import { perform } from '../../src/admin/operation.ts';
import { reroute } from '../../src/admin/operations/operators.ts';
import { changeWebhook, chooseWebhook } from '../../src/cli/dry-run.ts';
import { COMMAND_LINE, withServices } from '../../src/cli/run-operation.ts';
import { loadConfig } from '../../src/gateway/config/load-config.ts';
import { createServices } from '../../src/gateway/services.ts';
import { offlineRides } from '../../src/timetable/rides/local-rides.ts';
import { startTwoOperators, TAXI_RULE, TOMORROW, type TwoOperators } from '../admin/two-operators.ts';
import { CUSTOMER } from '../support/bodies.ts';

let district: TwoOperators;
const cli = (...args: string[]) => district.weiche.cli(...args);
const expectAt = (sink: string, id: string, types: string[]) =>
  expect.poll(() => district.got(sink, id)).toEqual(types);

/** Writes the live file under another name, with another condition for the taxi. */
function writeRule(file: string, when: string) {
  const live = readFileSync(join(district.weiche.dir, 'weiche.yaml'), 'utf8');
  writeFileSync(join(district.weiche.dir, file), live.replace(TAXI_RULE, when));
  return file;
}

beforeAll(async () => {
  district = await startTwoOperators();
});
afterAll(() => district.stop());

describe('assign', () => {
  test('moves a booking, outranks the rules, and is taken back with --auto', async () => {
    await district.book('by-hand');
    expect((await cli('assign', 'by-hand', 'taxi')).stdout).toContain(
      'by-hand goes from bus to taxi: withdrawn from bus-queue; new at taxi-queue; changed at archive.',
    );
    await expectAt('taxi-queue', 'by-hand', ['created']);
    await expectAt('bus-queue', 'by-hand', ['created', 'withdrawn']);
    expect((await district.api.post('/api/reroute')).body.bookings).toEqual([]);
    expect((await district.api.post('/api/bookings/by-hand/assign', { operator: 'taxi' })).body).toMatchObject({
      from: 'taxi',
      to: 'taxi',
      isAssignedByHand: true,
      sinks: { withdrawn: [], created: [], changed: [] },
    });

    expect((await cli('assign', 'by-hand', '--auto')).stdout).toContain('goes from taxi to bus');
    await expectAt('taxi-queue', 'by-hand', ['created', 'withdrawn']);
    await district.book('by-hand', {}, 'booking.canceled');
  });

  test('says what is wrong', async () => {
    await district.bookAppointment('appointment', 'BB-7K3D9Q');
    const [closed, unknown, foreign, neither] = await Promise.all([
      cli('assign', 'by-hand', 'taxi'),
      cli('assign', 'nobody', 'taxi'),
      cli('assign', '7k3d9q', 'taxi'),
      cli('assign', 'appointment'),
    ]);
    expect(closed).toMatchObject({ code: 1, stderr: expect.stringContaining('its state is canceled') });
    expect(unknown).toMatchObject({ code: 1, stderr: expect.stringContaining('There is no booking "nobody"') });
    expect(foreign).toMatchObject({ code: 2, stderr: expect.stringMatching(/for praxis named "taxi".*bus/) });
    expect(neither).toMatchObject({ code: 2, stderr: expect.stringContaining('--auto') });
    expect((await district.api.post('/api/bookings/nobody/assign', { auto: true })).status).toBe(404);
  });
});

test('trace and events show a handover, and never call a withdrawal a cancellation', async () => {
  await district.book('handed');
  await district.api.post('/api/bookings/handed/assign', { operator: 'taxi' });
  await expectAt('bus-queue', 'handed', ['created', 'withdrawn']);
  const [trace, events] = await Promise.all([cli('trace', 'handed'), cli('events', 'handed')]);
  expect(trace.stdout).toMatch(
    /^Booking handed from musterstadt: open\nOperator: taxi, assigned by hand\n.*Handover: bus → taxi \(decided by hand\).*── withdrawn .*Withdrawn from: bus/s,
  );
  expect(events.stdout).toMatch(/withdrawn +handed +for bus: bus-queue delivered\n.*bus → taxi \(decided by hand\)/);
  expect(trace.stdout + events.stdout).not.toMatch(/cancel/i);

  const found = async (filter: string) =>
    (await district.api.get(`/api/events?since=1h&${filter}`)).body.events.filter(({ subject }) => subject === 'handed')
      .length;
  const filters = ['state=canceled', 'type=booking.canceled', 'state=withdrawn', 'state=handover', 'type=booking.*'];
  expect(await Promise.all(filters.map(found))).toEqual([0, 0, 1, 1, 4]);

  const whys = (await district.api.get('/api/trace/handed')).body.events.map(({ sinks }) =>
    sinks.slice(0, 3).map(({ state, why }) => (state === 'not-sent' ? why.code : 'sent')),
  );
  expect(whys).toEqual([
    // taxi-queue, bus-queue, archive
    ['other-operator', 'sent', 'sent'],
    ['created-instead', 'withdrawn-instead', 'sent'],
    ['only-leaving', 'sent', 'only-leaving'],
    ['sent', 'only-joining', 'only-joining'],
  ]);
});

describe('trying the rules', () => {
  const explained = async (...args: string[]) => JSON.parse((await cli('explain', ...args, '--json')).stdout);

  test('explain takes a stored booking, and shows none of its personal data', async () => {
    const config = district.configWith();
    const personal = {
      ...config,
      sinks: { ...config.sinks, archive: { ...config.sinks.archive, personalData: 'include' } },
    };
    await district.weiche.reload(personal);
    await district.bookAppointment('private', 'BB-PRIVAT');
    const [stored, changed, appointment] = await Promise.all([
      cli('explain', 'handed'),
      explained('musterstadt', '--booking', 'handed', '--set', 'ride.line=R7'),
      cli('explain', 'BB-PRIVAT'),
    ]);
    expect(stored.stdout).toMatch(
      /Operator: taxi, assigned by hand\nHeld by: archive, taxi-queue\n.*bus → taxi.*✗ taxi .*✓ bus /s,
    );
    expect(changed.event).toMatchObject({ operator: 'taxi', data: { tripId: 't1' } });
    expect(appointment.stdout).toContain('Erstberatung');
    expect(appointment.stdout).not.toContain(CUSTOMER.email);
  });

  test('--set gives fields their types, and finds a trip of a line', async () => {
    const set = ['ride.line=R7', 'ride.boardingStop=Markt', 'seats=5', 'data.source=007', 'id=test_line'];
    expect((await cli('send', 'musterstadt', ...set.flatMap((each) => ['--set', each]))).stdout).toMatch(
      /Operator: taxi\n.*taxi-queue/s,
    );
    await expectAt('taxi-queue', 'test_line', ['created']);
    expect(district.weiche.lines('taxi-queue.jsonl').at(-1)).toMatchObject({
      test: true,
      data: { seats: 5, source: '007' },
      ride: { line: 'R7', boardingStop: 'Markt' },
    });
  });

  test.each([
    ['seats=many', 'does not fit'],
    ['seat=1', 'did you mean "seats"'],
    ['seats', 'field=value'],
    ['id=bkg_real', 'must start with test_'],
    ['ride.line=R 7', 'did you mean "R7"'],
    ['ride.departure=07:00', 'follows from tripId'],
  ])('--set %s is refused', async (assignment, words) => {
    const config = await loadConfig(join(district.weiche.dir, 'weiche.yaml'));
    const [webhook, rides] = await Promise.all([chooseWebhook(config, 'musterstadt'), offlineRides(config)]);
    expect(() => changeWebhook(webhook, [assignment], rides)).toThrow(words);
  });

  test('doctor names a line or stop that the timetable lacks', async () => {
    const findings = async (when: string) => {
      const config = await loadConfig(join(district.weiche.dir, writeRule('tried.yaml', when)));
      return (await runCheck(conditionCheck(config), 10_000)).map(({ status, detail }) => `${status}: ${detail}`);
    };
    expect(await findings('ride.line == "R7" && ride.boardingStop == "Markt"')).toEqual([expect.stringMatching(/^ok/)]);
    expect(
      await findings(
        'ride.line in ["R 7", "R8"] || ride.alightingStop == "Banhof" || data.boardingStopId == "flughafen"',
      ),
    ).toEqual([
      expect.stringMatching(/^warning: "taxi" compares ride.line with "R 7".*Did you mean "R7"\?/),
      expect.stringContaining('Did you mean "Bahnhof"?'),
      expect.stringContaining('"flughafen", which the timetable does not have. Check'),
    ]);
  });
});

describe('reroute', () => {
  const NEXT_RULE = 'ride.line == "R8"';

  test('previews a file that is not live, and refuses to act on it', async () => {
    await district.book('on-r7', { tripId: 't1' });
    await district.book('on-r8', { boardingStopId: 'markt' });
    writeRule('next.yaml', NEXT_RULE);
    const [preview, ...refused] = await Promise.all([
      cli('reroute', '--dry-run', '--config', 'next.yaml'),
      cli('reroute', '--config', 'next.yaml'),
      cli('assign', 'on-r7', 'bus', '--config', 'next.yaml'),
    ]);
    expect(preview.stdout.split('\n').slice(1, 3)).toEqual([
      expect.stringMatching(
        `^on-r7 +musterstadt +${TOMORROW} 07:40 +R7 +Rathaus – Bahnhof +taxi → bus +withdrawn from taxi`,
      ),
      expect.stringMatching(`^on-r8 +musterstadt +${TOMORROW} 07:45 +R8 +Markt – Bahnhof +bus → taxi`),
    ]);
    expect(preview.stdout).toContain('This would reroute 2 bookings.');
    for (const each of refused) expect(each).toMatchObject({ code: 1, stderr: expect.stringContaining('SIGHUP') });
    expect((await district.api.get('/api/trace/on-r7')).body.events).toHaveLength(1);
  });

  test('moves the bookings of a preview, or all, once the rules are live', async () => {
    const dryRun = async (...args: string[]) =>
      JSON.parse((await cli('reroute', '--dry-run', '--json', ...args)).stdout).preview;
    const [ofOldRules, preview] = await Promise.all([dryRun(), dryRun('--config', 'next.yaml')]);
    await district.weiche.reload(district.configWith(NEXT_RULE));
    await expect
      .poll(async () => (await district.api.get('/api/overview')).body.sources[0].attention.misplaced.count)
      .toBe(2);
    expect(await cli('status')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(
        'Bookings are elsewhere than the rules say: musterstadt. Bookings: 2 (on-r7, on-r8).',
      ),
    });
    expect((await district.api.post('/api/reroute', { preview: ofOldRules })).status).toBe(409);

    // One booking of the preview is no longer as it was shown.
    await district.api.post('/api/bookings/on-r7/assign', { operator: 'taxi' });
    const done = { bookings: [{ source: 'musterstadt', subject: 'on-r8' }], outdated: 1 };
    expect((await district.api.post('/api/reroute', { preview })).body).toMatchObject(done);
    expect((await cli('reroute', '--preview', preview)).stdout).toMatch(/^on-r8 .*Nothing was done again/ms);
    await district.weiche.reload(district.configWith());
    await district.api.post('/api/bookings/on-r7/assign', { auto: true });
    await district.weiche.reload(district.configWith(NEXT_RULE));
    expect((await cli('reroute')).stdout).toMatch(/^on-r7 .*Rerouted 1 booking\./ms);
    await expectAt('taxi-queue', 'on-r7', ['created', 'withdrawn']);
    await expectAt('taxi-queue', 'on-r8', ['created']);
    expect((await district.api.get('/api/overview')).body.problems).toEqual([]);
  });

  test("is refused where the gateway's timetable is not to be had", async () => {
    const feeds = join(district.weiche.dir, 'data/feeds');
    await withServices({ config: join(district.weiche.dir, 'weiche.yaml') }, async (services) => {
      const elsewhere = createServices(services, { ...services.settings, dataDir: join(feeds, 'elsewhere') });
      await expect(perform(reroute, elsewhere, {}, COMMAND_LINE)).rejects.toThrow("the gateway's dataDir");
    });
  });
});

test('a booking on an unknown trip needs attention until it is assigned', async () => {
  const problems = async () => (await district.api.get('/api/overview')).body.problems.map(({ text }) => text);
  const failures = async () =>
    Number(/condition_failures_total\{route="taxi"\} (\d+)/.exec((await district.api.get('/metrics')).text)?.[1]);
  const before = await failures();
  await district.book('unsure', { tripId: 'unknown' });
  expect(await problems()).toEqual(['Booking without a sure operator: musterstadt. Bookings: 1 (unsure).']);
  expect(await failures()).toBe(before + 1);
  await district.api.post('/api/bookings/unsure/assign', { operator: 'bus' });
  await expect.poll(problems, { timeout: 20_000 }).toEqual([]);
});

test('settle keeps or cancels a booking whose trip has left the timetable', async () => {
  for (const id of ['kept', 'dropped']) await district.book(id, { tripId: 't20' });
  expect(await cli('settle', 'kept', '--keep')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('not in doubt'),
  });
  await district.publish(19);
  await expect
    .poll(async () => (await district.api.post('/api/bookings/kept/settle', { decision: 'keep' })).body)
    .toMatchObject({ doubts: ['trip'] });
  expect((await cli('settle', 'dropped', '--cancel')).stdout).toContain('dropped is canceled');
  await expectAt('taxi-queue', 'dropped', ['created', 'canceled']);
  expect(district.weiche.lines('taxi-queue.jsonl').at(-1)).toMatchObject({
    origin: 'reconciliation',
    data: { canceled: true },
    ride: { line: 'R8' },
  });
  expect(district.got('taxi-queue', 'kept')).toEqual(['created']);
  expect((await district.api.post('/api/bookings/kept/settle', { decision: 'cancel' })).status).toBe(409);
});

test('after a restore, replay --current withdraws a booking from the other operators', async () => {
  const { weiche } = district;
  await district.book('restored', { tripId: 't1' });
  await expectAt('bus-queue', 'restored', ['created']);
  await cli('backup', 'weiche.backup');
  await district.api.post('/api/bookings/restored/assign', { operator: 'taxi' });
  await expectAt('taxi-queue', 'restored', ['created']);
  await weiche.stop();
  expect((await cli('restore', 'weiche.backup', '--replace')).stdout).toMatch(
    /Assignments by hand made after .* are lost/,
  );
  await weiche.start();

  const replay = async (input: object) =>
    (await district.api.post('/api/replay', { current: true, booking: 'restored', ...input })).body;
  expect(await replay({ dryRun: true })).toMatchObject({ recovered: 1 });
  expect(await replay({ sink: 'archive' })).toMatchObject({ recovered: 0 });
  expect((await cli('replay', '--current', '--booking', 'restored')).stdout).toContain(
    '1 booking from before the restore',
  );
  await expectAt('taxi-queue', 'restored', ['created', 'withdrawn']);
  await expect.poll(() => district.got('bus-queue', 'restored').at(-1)).toBe('created');
  // Without an API nothing shows that it was not canceled since the backup, so it stays unclear until its next event.
  expect(await replay({ dryRun: true })).toMatchObject({ recovered: 1 });
});

test('the two routes of a split by `otherwise` can be assigned to like operators', async () => {
  const { operators, routes, ...config } = district.configWith();
  const [taxi, bus] = operators.map((operator) => ({ ...operator, from: 'musterstadt', events: 'booking.*' }));
  await district.weiche.reload({ ...config, routes: [taxi, { ...bus, otherwise: true }, routes[1]] });
  await district.book('recipe');
  expect((await district.api.get('/api/trace/recipe')).body.bookings).toMatchObject([
    { operator: 'bus', operators: ['taxi', 'bus'] },
  ]);
  await district.api.post('/api/bookings/recipe/assign', { operator: 'taxi' });
  await expectAt('bus-queue', 'recipe', ['created', 'withdrawn']);
  await expectAt('taxi-queue', 'recipe', ['created']);
});
