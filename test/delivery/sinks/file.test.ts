import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { aDelivery } from '../../support/events.ts';
import { asReceived, deliver, inWords, openTestSink, sinkContract, statuses } from './contract.ts';

const linesOf = (path: string) => (fs.existsSync(path) ? fs.readFileSync(path, 'utf8').split('\n').slice(0, -1) : []);
const eventsIn = (path: string) => linesOf(path).map((line) => JSON.parse(line));

async function setUp() {
  const baseDir = fs.mkdtempSync(join(tmpdir(), 'weiche-file-'));
  onTestFinished(() => fs.rmSync(baseDir, { recursive: true }));
  const sink = await openTestSink({ type: 'file', path: './new/folder/events.jsonl' }, { baseDir });
  return { sink, path: join(baseDir, 'new/folder/events.jsonl') };
}

sinkContract(
  'file',
  async () => {
    const { path } = await setUp();
    return {
      settings: { type: 'file', path },
      secrets: [],
      received: async () => asReceived(eventsIn(path)),
      async becomeUnreachable() {
        fs.renameSync(path, `${path}.away`);
        fs.mkdirSync(path);
      },
      async comeBack() {
        fs.rmdirSync(path);
        fs.renameSync(`${path}.away`, path);
      },
    };
  },
  { replies: false },
);

test('a full batch lands in order, in a private file that the probe did not create', async () => {
  const { sink, path } = await setUp();
  await sink.probe();
  expect(fs.existsSync(dirname(path))).toBe(false);
  const deliveries = Array.from({ length: sink.batchSize }, (_, sequence) => aDelivery({ subject: 'bkg_1', sequence }));
  await deliver(sink, ...deliveries);
  expect(eventsIn(path)).toEqual(deliveries.map(({ event }) => event));
  expect([path, dirname(path)].map((it) => fs.statSync(it).mode & 0o777)).toEqual([0o600, 0o700]);
});

test('no character in an event can be taken for the end of a line', async () => {
  const { sink, path } = await setUp();
  const data = '\n\r\v\f\u0085\u2028\u2029';
  await deliver(sink, aDelivery({ data }));
  expect(fs.readFileSync(path, 'utf8')).toMatch(/^[ -~]+\n$/);
  expect(eventsIn(path)).toMatchObject([{ data }]);
});

test.each([
  ['renaming', (path: string) => fs.renameSync(path, `${path}.1`)],
  [
    'copytruncate',
    (path: string) => {
      fs.copyFileSync(path, `${path}.1`);
      fs.truncateSync(path);
    },
  ],
])('it survives rotation by %s', async (_, rotate) => {
  const { sink, path } = await setUp();
  const [before, after] = [aDelivery(), aDelivery()];
  await deliver(sink, before);
  rotate(path);
  await deliver(sink, after);
  expect([eventsIn(`${path}.1`), eventsIn(path)]).toEqual([[before.event], [after.event]]);
});

test('a torn last line does not spoil the next', async () => {
  const { sink, path } = await setUp();
  const [before, after] = [aDelivery(), aDelivery()];
  await deliver(sink, before);
  fs.appendFileSync(path, '{"id":"evt_');
  await deliver(sink, after);
  expect(linesOf(path)).toEqual([JSON.stringify(before.event), '{"id":"evt_', JSON.stringify(after.event)]);
});

// A limit on a process's file sizes makes the kernel write half a batch and then fail, as a full disk does.
test('a batch that does not fit leaves nothing behind', async () => {
  const { sink, path } = await setUp();
  const first = aDelivery();
  const batch = [aDelivery(), aDelivery()];
  await deliver(sink, first);
  const script = `import { file } from './dist/delivery/sinks/file.js';
    const sink = await file.open({ path: process.argv[1] }, { baseDir: '/' });
    console.log(JSON.stringify(await sink.send(['{}', 'x'.repeat(200_000)])));`;
  const node = [process.execPath, '--input-type=module', '--eval', script, path];
  const outcomes = JSON.parse(execFileSync('sh', ['-c', 'ulimit -f 100 && exec "$@"', 'sh', ...node]).toString());
  expect(inWords(outcomes)).toEqual(Array(2).fill({ status: 'down', reason: 'cannot write the file (EFBIG)' }));
  expect(statuses(await deliver(sink, ...batch))).toEqual(['delivered', 'delivered']);
  expect(eventsIn(path)).toEqual([first, ...batch].map(({ event }) => event));
});
