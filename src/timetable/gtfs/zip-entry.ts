/// <reference path="./seek-bzip.d.ts" />

import { pipeline, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { TransformStream } from 'node:stream/web';
import { crc32, createInflateRaw } from 'node:zlib';
import type { FileEntry } from '@zip.js/zip.js';
import bzip2 from 'seek-bzip';
import { coded } from '../../events/wording/reasons.ts';
import type { CodedReason } from '../../platform/reason.ts';
import { type FileFault, InvalidFeed } from './faults.ts';
import { MB } from './limits.ts';

export const STORED = 0;
const DEFLATE = 8;
export const BZIP2 = 12;

/** An entry of this size is unpacked in a moment, whatever it holds. */
export const SMALL_ENTRY_BYTES = 50 * MB;
/** Larger pieces make the rows of a table outlive the young generation of the heap. */
const CHUNK_BYTES = 16 * 1024;

/** A file in a zip. */
export interface Entry {
  name: string;
  record: FileEntry;
  /** Its true size, once it has been read. */
  bytes?: number;
}

/** The libraries throw plain errors for bad data. An error with a `syscall` is the machine's, and is left as it is. */
export function asInvalidFeed(error: unknown, explain: (message: string) => CodedReason | FileFault): unknown {
  if (error instanceof InvalidFeed || 'syscall' in Object(error)) return error;
  return new InvalidFeed(explain((error as Error).message));
}

/** The library works on whole buffers, so archive.ts admits only small entries. It is stopped at the declared size. */
async function* unbzip2(packed: Readable, size: number): AsyncGenerator<Buffer> {
  const content = Buffer.alloc(size);
  let length = 0;
  bzip2.decode(await buffer(packed), {
    writeByte(byte) {
      if (length === size) throw new Error(`more than ${size} bytes`);
      content[length++] = byte;
    },
  });
  yield content.subarray(0, length);
}

const DECODERS = new Map<number, (packed: Readable, size: number) => AsyncIterable<Buffer>>([
  [STORED, (packed) => packed],
  [DEFLATE, (packed) => pipeline(packed, createInflateRaw({ chunkSize: 4 * CHUNK_BYTES }), () => {})],
  [BZIP2, unbzip2],
]);

export const canUnpack = (method: number) => DECODERS.has(method);

/** An entry's content. It is stopped as soon as it outgrows its declared size, and its CRC is checked at the end. */
export async function* chunksOf(entry: Entry): AsyncGenerator<Buffer> {
  const { name, record } = entry;
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  const packed = Readable.fromWeb(readable);
  record.getData(writable, { passThrough: true }).catch((error) => packed.destroy(error));
  const decoder = DECODERS.get(record.compressedSize === 0 ? STORED : record.compressionMethod);
  let [bytes, crc] = [0, 0];
  try {
    for await (const chunk of decoder?.(packed, record.uncompressedSize) ?? []) {
      bytes += chunk.length;
      if (bytes > record.uncompressedSize) throw new Error(`more than ${record.uncompressedSize} bytes`);
      crc = crc32(chunk, crc);
      for (let start = 0; start < chunk.length; start += CHUNK_BYTES) yield chunk.subarray(start, start + CHUNK_BYTES);
    }
  } catch (error) {
    throw asInvalidFeed(error, (message) => ({ file: name, fault: coded('entry_damaged', { message }) }));
  } finally {
    packed.destroy();
  }
  if (crc !== record.crc32) throw new InvalidFeed({ file: name, fault: coded('entry_checksum') });
  entry.bytes = bytes;
}

export async function readEntry(entry: Entry, onChunk: (chunk: Buffer) => void): Promise<void> {
  let invalid: InvalidFeed | undefined;
  for await (const chunk of chunksOf(entry)) {
    try {
      if (!invalid) onChunk(chunk);
    } catch (error) {
      // Damage first shows as nonsense in the table. Reading to the end lets the CRC check report the true cause.
      if (!(error instanceof InvalidFeed) || entry.record.uncompressedSize > SMALL_ENTRY_BYTES) throw error;
      invalid = error;
    }
  }
  if (invalid) throw invalid;
}
