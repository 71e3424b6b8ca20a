import { type FileHandle, open, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { ifPresent, removeAbandonedDrafts, writeDurably } from '../../platform/durable-files.ts';
import { UserError } from '../../platform/errors.ts';

// A backup is gzip around lines of `<kind> <content>`. Gzip's checksum tells a damaged or truncated one.

export interface Line {
  kind: string;
  content: Buffer;
}

export const FIRST_KIND = 'weiche-backup';

const NEWLINE = Buffer.from('\n');
/** Well above a line with the largest event, each of its bytes escaped. */
const MAX_LINE = 64 * 1024 * 1024;

export class InvalidBackup extends Error {}

/** It can be called again on the same file. For a damaged file it throws, but perhaps only after the last line. */
export async function* readLines(file: FileHandle): AsyncGenerator<Line> {
  const unzipped = createGunzip({ chunkSize: 256 * 1024 });
  // A failure destroys `unzipped`, and so is thrown below.
  pipeline(chunksOf(file), unzipped).catch(() => {});
  let rest = Buffer.alloc(0);
  try {
    for await (const chunk of unzipped) {
      rest = Buffer.concat([rest, chunk]);
      for (let end = rest.indexOf(NEWLINE); end >= 0; end = rest.indexOf(NEWLINE)) {
        const line = rest.subarray(0, end);
        const space = line.indexOf(' ');
        rest = rest.subarray(end + 1);
        yield { kind: line.toString('latin1', 0, space), content: line.subarray(space + 1) };
      }
      if (rest.length > MAX_LINE) throw new InvalidBackup('a line is too long');
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw code?.startsWith('Z_') ? new InvalidBackup(message) : error;
  }
}

/** A read stream would close the file when it is left early. */
export async function* chunksOf(file: FileHandle): AsyncGenerator<Buffer> {
  for (let position = 0; ; ) {
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.allocUnsafe(192 * 1024), position });
    if (bytesRead === 0) return;
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

async function mayReplace(path: string): Promise<boolean> {
  const found = await ifPresent(stat(path));
  if (!found) return true;
  if (!found.isFile()) return false;
  const file = await open(path);
  try {
    for await (const { kind } of readLines(file)) return kind === FIRST_KIND;
  } catch (error) {
    if (!(error instanceof InvalidBackup)) throw error;
  } finally {
    await file.close();
  }
  return found.size === 0;
}

/** The file appears whole and on disk, or not at all. Returns its size. */
export async function writeLines(path: string, lines: AsyncIterable<Line>, signal?: AbortSignal): Promise<number> {
  if (!(await mayReplace(path)))
    throw new UserError(`${path} exists and is no backup of Weiche. Choose another name.`, 2);
  // A killed backup's draft holds personal data that no later backup would replace. Failing here must not stop this one.
  await removeAbandonedDrafts(path).catch(() => {});
  async function* bytes() {
    for await (const { kind, content } of lines) yield Buffer.concat([Buffer.from(`${kind} `), content, NEWLINE]);
  }
  const zipped = createGzip({ level: 1, chunkSize: 256 * 1024 });
  // A failure destroys `zipped`, and so is thrown by the writing.
  pipeline(bytes, zipped, { signal }).catch(() => {});
  await writeDurably(path, zipped).finally(() => zipped.destroy());
  return (await stat(path)).size;
}
