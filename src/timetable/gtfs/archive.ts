import { isUtf8 } from 'node:buffer';
import { type FileHandle, open } from 'node:fs/promises';
import * as zipJs from '@zip.js/zip.js';
import { coded } from '../../events/wording/reasons.ts';
import type { CodedReason } from '../../platform/reason.ts';
import { InvalidFeed } from './faults.ts';
import { type FeedLimits, MB, megabytes } from './limits.ts';
import { asInvalidFeed, BZIP2, canUnpack, type Entry, SMALL_ENTRY_BYTES, STORED } from './zip-entry.ts';

const DEFLATE64 = 9;
/** Real tables shrink to between a fifth and a thirtieth. */
const MAX_RATIO = 300;
/** The directory is read whole. That of a thousand entries takes about 100 KB. */
const MAX_READ_BYTES = 16 * MB;
const DIRECTORY_RECORD_BYTES = 46;
const UNSAFE_NAME = /^$|^\/|(^|\/)([A-Za-z]:|\.\.(\/|$))|\0/;

// A piece of this size is unpacked at once, to many times its size.
zipJs.configure({ chunkSize: 64 * 1024 });

const READING: zipJs.ZipReaderConstructorOptions & zipJs.GetEntriesOptions = {
  // What other readers may take differently is reported as a warning, and mended by repacking.
  strictness: 'tolerant',
  checkLocalDirectory: false,
  checkLocalFilename: true,
  maxAppendedDataSize: 0xffff,
  useWebWorkers: false,
};

/** The oddities that other readers pass over too. */
const HARMLESS = new Set([zipJs.WARNING_UNSORTED_CENTRAL_DIRECTORY, zipJs.WARNING_DUPLICATE_FILENAME]);
const IN_PLAIN_WORDS = new Map([
  [zipJs.WARNING_APPENDED_DATA, coded('had_appended_bytes')],
  [zipJs.WARNING_PREPENDED_DATA, coded('had_prepended_bytes')],
]);

const OTHER_CONTENT: [start: RegExp, reason: CodedReason][] = [
  [/^(\xef\xbb\xbf)?\s*</, coded('not_zip_but_page')],
  [/^\s*[[{]/, coded('not_zip_but_json')],
  [/^.\x8b/s, coded('not_zip_but_archive', { format: 'gzip' })],
  [/^7z\xbc/, coded('not_zip_but_archive', { format: '7-Zip' })],
  [/^Rar!/, coded('not_zip_but_archive', { format: 'RAR' })],
];

export interface Archive {
  /** Without folders. Their names are only ever compared: nothing is unpacked to disk. */
  entries: Entry[];
  /** What a stricter reader might trip over. Complete only once every entry has been read. */
  deviations(): CodedReason[];
  close(): Promise<void>;
}

class FileReader extends zipJs.Reader<FileHandle> {
  constructor(
    private readonly file: FileHandle,
    size: number,
  ) {
    super(file);
    this.size = size;
  }

  override async readUint8Array(position: number, wanted: number): Promise<Uint8Array> {
    const length = Math.max(0, Math.min(wanted, this.size - position));
    if (length > MAX_READ_BYTES) throw new Error(`its directory is larger than ${megabytes(MAX_READ_BYTES)}`);
    const { buffer, bytesRead } = await this.file.read(new Uint8Array(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  }
}

/** Opens a zip and makes every check that needs only its directory. The caller closes it. */
export async function openArchive(path: string, limits: FeedLimits): Promise<Archive> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    if (size === 0) throw new InvalidFeed(coded('not_zip_but_empty'));
    if (size > limits.zipBytes) {
      throw new InvalidFeed(coded('zip_too_large', { limit: megabytes(limits.zipBytes) }));
    }
    const zip = new zipJs.ZipReader(new FileReader(file, size), READING);
    const found: CodedReason[] = [];
    const entries = await listEntries(zip, limits, found).catch(async (error) => {
      if (!(error instanceof InvalidFeed)) await refuseIfNoZip(file);
      throw asInvalidFeed(error, (message) => coded('zip_damaged', { message }));
    });
    if (await isCommentCutShort(zip, file, size)) found.push(coded('had_short_comment'));
    return { entries, deviations: () => [...found, ...deviationsOf(zip, entries)], close: () => file.close() };
  } catch (error) {
    await file.close();
    throw error;
  }
}

async function refuseIfNoZip(file: FileHandle): Promise<void> {
  const start = (await file.read(Buffer.alloc(256), 0, 256, 0)).buffer.toString('latin1');
  if (start.trimStart().startsWith('PK')) return;
  const [, reason = coded('not_zip')] = OTHER_CONTENT.find(([pattern]) => pattern.test(start)) ?? [];
  throw new InvalidFeed(reason);
}

/** A zip ends with its comment, which follows its length. The library passes over a comment that lacks its end. */
async function isCommentCutShort({ comment, warnings }: zipJs.ZipReader<unknown>, file: FileHandle, size: number) {
  if (warnings?.some(({ reason }) => reason === zipJs.WARNING_APPENDED_DATA)) return false;
  const { buffer } = await file.read(Buffer.alloc(2), 0, 2, size - comment.length - 2);
  return buffer.readUInt16LE() !== comment.length;
}

const withSlashes = (name: string) => name.replaceAll('\\', '/');

/** Adds to `found` what calls for repacking. */
async function listEntries(zip: zipJs.ZipReader<unknown>, limits: FeedLimits, found: CodedReason[]): Promise<Entry[]> {
  const entries: Entry[] = [];
  let [count, unpacked, listedBytes] = [0, 0, 0];
  for await (const record of zip.getEntriesGenerator()) {
    if (++count > limits.entries) throw new InvalidFeed(coded('zip_too_many_entries', { limit: limits.entries }));
    const { rawFilename, rawExtraField, rawComment } = record;
    listedBytes += DIRECTORY_RECORD_BYTES + rawFilename.length + rawExtraField.length + rawComment.length;
    const name = withSlashes(record.filename);
    // Some programs list the top folder itself, which writes nothing anywhere.
    if (name === '/' && record.uncompressedSize === 0) {
      found.push(coded('had_root_entry'));
      continue;
    }
    // An entry can have a second name in Unicode, which not every reader looks at.
    if ([name, withSlashes(Buffer.from(rawFilename).toString())].some((each) => UNSAFE_NAME.test(each))) {
      throw new InvalidFeed({ file: name, fault: coded('entry_unsafe_name') });
    }
    if (record.directory || name.endsWith('/')) continue;
    unpacked += record.uncompressedSize;
    const fault =
      unpacked > limits.unpackedBytes
        ? coded('entry_over_total', { limit: megabytes(limits.unpackedBytes) })
        : entryFault(record);
    if (fault) throw new InvalidFeed({ file: name, fault });
    entries.push({ name, record });
  }
  // Repacking would silently drop the files that a wrong count hides.
  if (!zip.digitalSignature && listedBytes + DIRECTORY_RECORD_BYTES < (zip.directoryLength ?? 0)) {
    throw new InvalidFeed(coded('zip_miscounted'));
  }
  return entries;
}

function entryFault({ encrypted, symlink, compressionMethod, ...sizes }: zipJs.FileEntry): CodedReason | undefined {
  if (encrypted) return coded('entry_encrypted');
  if (compressionMethod === DEFLATE64) return coded('entry_deflate64');
  if (!canUnpack(compressionMethod)) return coded('entry_method', { method: compressionMethod });
  if (compressionMethod === BZIP2 && Math.max(sizes.uncompressedSize, sizes.compressedSize) > SMALL_ENTRY_BYTES) {
    return coded('entry_bzip2', { limit: megabytes(SMALL_ENTRY_BYTES) });
  }
  if (symlink) return coded('entry_link');
  if (sizes.uncompressedSize > Math.max(SMALL_ENTRY_BYTES, sizes.compressedSize * MAX_RATIO)) {
    return coded('entry_ratio', { limit: MAX_RATIO });
  }
  return undefined;
}

function deviationsOf(zip: zipJs.ZipReader<unknown>, entries: Entry[]): CodedReason[] {
  const reported = [zip, ...entries.map(({ record }) => record)].flatMap(({ warnings = [] }) => warnings);
  const found = reported
    .filter(({ reason }) => !HARMLESS.has(reason))
    .map(({ reason }) => IN_PLAIN_WORDS.get(reason) ?? coded('had_odd_headers', { message: reason }));
  for (const { record, bytes = record.uncompressedSize } of entries) {
    if (record.compressionMethod === BZIP2) found.push(coded('had_bzip2'));
    if (bytes !== record.uncompressedSize) found.push(coded('had_short_file'));
    // Java, in which OpenTripPlanner and OneBusAway are written, refuses these two.
    if (!isUtf8(record.rawFilename)) found.push(coded('had_odd_name'));
    if (record.compressionMethod === STORED && record.bitFlag?.dataDescriptor) {
      found.push(coded('had_late_size'));
    }
  }
  return found;
}
