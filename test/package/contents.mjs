import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { minVersion, satisfies } from 'semver';
import { root } from '../../scripts/steps.js';
import { run } from './run.mjs';

const SHIPPED =
  /^(dist\/.+|docs\/.+|examples\/[\w-]+\.mjs|config\/(\w+\.schema\.json|(weiche\.service|(district|practice)\.yaml))|LICENSE|README\.md|CHANGELOG\.md|package\.json)$/;

const json = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
const packageIn = (folder) => join(folder, 'node_modules/weiche');

function filesBelow(folder, prefix = '') {
  return readdirSync(join(folder, prefix), { withFileTypes: true })
    .filter(({ name }) => name !== 'node_modules')
    .flatMap((entry) => (entry.isDirectory() ? filesBelow(folder, `${prefix}${entry.name}/`) : prefix + entry.name));
}

/** As the shrinkwrap names them, such as `node_modules/a/node_modules/@b/c`. */
function packagesBelow(folder, prefix = '') {
  const namesIn = (path) => (existsSync(join(folder, path)) ? readdirSync(join(folder, path)) : []);
  const modules = `${prefix}node_modules`;
  return namesIn(modules)
    .filter((name) => !name.startsWith('.'))
    .flatMap((name) => (name.startsWith('@') ? namesIn(`${modules}/${name}`).map((part) => `${name}/${part}`) : name))
    .flatMap((name) => [`${modules}/${name}`, ...packagesBelow(folder, `${modules}/${name}/`)]);
}

export function checkContents(folder) {
  const files = filesBelow(packageIn(folder));
  assert.deepEqual(
    files.filter((file) => !SHIPPED.test(file)),
    [],
    'these files must not be shipped',
  );
  const built = filesBelow(root, 'dist/');
  const wanted = [...built, 'LICENSE', 'config/weiche.schema.json', 'config/weiche.service', 'docs/install.md'];
  assert.deepEqual(
    wanted.filter((file) => !files.includes(file)),
    [],
    'these files are missing',
  );
}

/** Users get exactly the locked releases, none for development, and each runs on the oldest Node that Weiche does. */
export function checkTree(folder) {
  const locked = json(root, 'npm-shrinkwrap.json').packages;
  const oldestNode = minVersion(json(root, 'package.json').engines.node).version;
  const outside = packagesBelow(folder).filter((path) => !path.startsWith('node_modules/weiche'));
  assert.deepEqual(outside, [], 'these were resolved anew, as they are not in "bundleDependencies"');
  const installed = packagesBelow(packageIn(folder));
  for (const path of installed) {
    const { version, engines } = json(packageIn(folder), path, 'package.json');
    assert.equal(version, locked[path]?.version, `${path} is not the locked release`);
    assert(!locked[path].dev, `${path} is for development`);
    assert(satisfies(oldestNode, engines?.node ?? '*'), `${path}@${version} needs Node ${engines?.node}`);
  }
  // `devOptional` marks what development needs, and a library can do without.
  const isNeeded = ({ dev, optional, devOptional }) => !dev && !optional && !devOptional;
  const needed = Object.keys(locked).filter((path) => path && isNeeded(locked[path]));
  assert.deepEqual(
    needed.filter((path) => !installed.includes(path)),
    [],
    'these packages are missing',
  );
}

export async function checkTypes(folder) {
  writeFileSync(
    join(folder, 'consumer.ts'),
    `import { type AlarmData, eventSchema, isBookbaseBooking, isRufbusleBooking } from 'weiche';
     import type { BookbaseBooking, BookingState, RufbusleBooking, RufbusleBookingEvent, WeicheEvent } from 'weiche';
     const event: WeicheEvent = eventSchema.parse({});
     export const sequence: number | undefined = event.sequence;
     export const since: string = (event.data as AlarmData).since;
     // @ts-expect-error
     event.state = 'lost';
     if (event.type === 'booking.created' && isRufbusleBooking(event)) {
       const ride: RufbusleBooking = event.data;
       const known: [string, number, BookingState, string] = [event.subject, event.sequence, event.state, ride.rideDate];
       const seats: number = event.data.seats ?? 1;
       // @ts-expect-error
       event.data.seat;
       // @ts-expect-error
       const text: string | null | undefined = event.data.seats;
     } else if (isBookbaseBooking(event)) {
       const { booking }: BookbaseBooking = event.data;
       const start: string = booking.startAt;
       // @ts-expect-error
       booking.customer.name;
     } else {
       const type: string = event.type;
     }
     export const rides: RufbusleBookingEvent[] = [event].filter(isRufbusleBooking);
     const parsed = eventSchema.parse({});
     if (isRufbusleBooking(parsed)) parsed.data.rideDate.length;`,
  );
  const options = ['--noEmit', '--strict', '--module', 'nodenext', 'consumer.ts'];
  await run(folder, join(root, 'node_modules/.bin/tsc'), ...options);
}

export async function checkImports(folder, node) {
  const hook = `import { writeSync } from 'node:fs';
    export const load = (url, context, next) => (writeSync(1, url + '\\n'), next(url, context));`;
  const consumer = `import assert from 'node:assert';
    import { createRequire, register } from 'node:module';
    register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)});
    const { eventSchema } = await import('weiche');
    assert.equal(eventSchema.safeParse({}).success, false);
    assert.equal(createRequire(import.meta.url)('weiche/event.schema.json').title, 'Weiche event');`;
  const loaded = (await run(folder, node, '--input-type=module', '--eval', consumer)).trim().split('\n');
  const own = loaded.filter((url) => !url.includes('/node_modules/zod/')).map((url) => url.split('/weiche/').at(-1));
  assert.deepEqual(own.sort(), [
    'dist/events/booking-event.js',
    'dist/events/event.js',
    'dist/index.js',
    'dist/intake/sources/bookbase/booking.js',
    'dist/intake/sources/rufbusle/booking.js',
  ]);
}
