import { access, constants, type FileHandle, mkdir, open, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { coded, inEnglish } from '../../events/wording/reasons.ts';
import { sync } from '../../platform/durable-files.ts';
import { errorCode } from '../../platform/errors.ts';
import type { Reason } from '../../platform/reason.ts';
import { withinTime } from '../../platform/timers.ts';
import { eventJson, everySink, type Outcome, type Sink, type SinkKind } from './sink.ts';

const LINE_BREAK = 0x0a;

/** The path is a device or a pipe, where a write cannot be synced to disk. */
class NotARegularFile extends Error {}

async function createFolder(path: string): Promise<void> {
  const topmost = await mkdir(path, { recursive: true, mode: 0o700 });
  for (let created = path; topmost && created.length >= topmost.length; created = dirname(created)) {
    await sync(dirname(created));
  }
}

async function openToAppend(path: string): Promise<FileHandle> {
  const attempt = () => open(path, 'a+', 0o600);
  return attempt().catch((error) => {
    if (errorCode(error) !== 'ENOENT') throw error;
    return createFolder(dirname(path)).then(attempt);
  });
}

async function endsMidLine(file: FileHandle, size: number): Promise<boolean> {
  if (size === 0) return false;
  const { bytesRead, buffer } = await file.read(Buffer.alloc(1), 0, 1, size - 1);
  return bytesRead === 1 && buffer[0] !== LINE_BREAK;
}

async function writeWhole(file: FileHandle, sizeBefore: number, bytes: Buffer): Promise<void> {
  let written = 0;
  try {
    while (written < bytes.length) written += (await file.write(bytes, written)).bytesWritten;
    await file.datasync();
  } catch (error) {
    // Take the partial write back, unless the size shows that someone else has appended or truncated meanwhile.
    if ((await file.stat()).size === sizeBefore + written) await file.truncate(sizeBefore);
    throw error;
  }
}

/**
 * Resolves once all lines are on disk; after a failure, none of them is left. The file is opened anew each time, so
 * it may be renamed, removed or truncated between calls.
 */
async function appendLines(path: string, lines: string[]): Promise<void> {
  const file = await openToAppend(path);
  try {
    const stats = await file.stat();
    if (!stats.isFile()) throw new NotARegularFile();
    // An empty file may be new, and its name is durable only once its folder is.
    if (stats.size === 0) await sync(dirname(path));
    // An unfinished last line, as a crash leaves it, is ended rather than removed: it may be someone else's text.
    const start = (await endsMidLine(file, stats.size)) ? '\n' : '';
    await writeWhole(file, stats.size, Buffer.from(`${start}${lines.join('\n')}\n`));
  } finally {
    await file.close();
  }
}

const settings = z.strictObject({
  type: z.literal('file').describe('A file of JSON Lines.'),
  ...everySink,
  path: z
    .string()
    .regex(/[^/]$/, 'expected the name of a file, such as ./data/events.jsonl')
    .describe('The file. It and its folder are created if missing.'),
});

/** Only a disk or a network mount that hangs takes this long. */
const TIMEOUT_MS = 30_000;

/** Creates nothing: `doctor` may run as another user than the gateway, which could then not open the file. */
export async function checkWritable(path: string, as: 'file' | 'folder'): Promise<void> {
  const stats = await stat(path).catch((error) => (errorCode(error) === 'ENOENT' ? undefined : Promise.reject(error)));
  if (!stats) return checkWritable(dirname(path), 'folder');
  if (as === 'file' && !stats.isFile()) throw new NotARegularFile();
  await access(path, constants.R_OK | constants.W_OK);
}

function cause(error: unknown): Reason {
  return error instanceof NotARegularFile ? coded('file_irregular') : errorCode(error);
}

function fileSink(path: string): Sink<string> {
  let writing: Promise<void> | undefined;

  async function write(lines: string[]): Promise<Outcome> {
    // A write that ran out of time may still land, and must not land after a later one.
    if (writing) return { status: 'down', reason: coded('file_busy') };
    writing = appendLines(path, lines).finally(() => {
      writing = undefined;
    });
    return withinTime(TIMEOUT_MS, writing).then(
      () => ({ status: 'delivered' }),
      (error) => ({ status: 'down', reason: coded('file_unwritable', { cause: cause(error) }) }),
    );
  }

  return {
    // A batch is formatted in one go, during which no webhook is answered.
    batchSize: 200,
    concurrency: 1,
    keepsOrder: true,
    passesDataOn: true,
    format: ({ event }) => eventJson(event),
    preview: (line) => line,
    send: async (lines) => new Array(lines.length).fill(await write(lines)),
    probe: () =>
      withinTime(TIMEOUT_MS, checkWritable(path, 'file')).then(
        () => ({ ok: true, detail: `${path} can be written.` }),
        (error) => ({
          ok: false,
          detail: `Cannot write ${path} (${inEnglish(cause(error))}). Name a file that Weiche's user may read and write.`,
        }),
      ),
    close: async () => {},
  };
}

export const file: SinkKind<typeof settings> = {
  settings,
  destination: ({ path }) => ({ description: path, outside: false }),
  open: async ({ path }, { baseDir }) => fileSink(resolve(baseDir, path)),
};
