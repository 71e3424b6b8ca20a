import { createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import yazl from 'yazl';
import { coded } from '../../events/wording/reasons.ts';
import type { CodedReason, Reason } from '../../platform/reason.ts';
import { InvalidFeed, quote } from './faults.ts';
import { LOCATIONS, TABLES } from './reference.ts';
import { chunksOf, type Entry } from './zip-entry.ts';

const MAX_FOLDERS_NAMED = 5;

const isSpecified = (name: string) => TABLES.has(name) || name === LOCATIONS;

const DESKTOP_METADATA = /(^|\/)(__MACOSX\/|\._[^/]*$|\.DS_Store$|Thumbs\.db$)/i;

export interface Layout {
  /** By the name that each should have. */
  files: Map<string, Entry>;
  /** Why the zip cannot be published as it is; empty for a clean one. One may be listed many times. */
  deviations: CodedReason[];
}

const folderOf = ({ name }: Entry) => name.slice(0, name.lastIndexOf('/') + 1);

const checksumOf = ({ record }: Entry) => `${record.crc32} ${record.uncompressedSize}`;

function feedFolder(entries: Entry[]): string {
  const foldersWith = (wanted: (name: string) => boolean) => [
    ...new Set(entries.filter((e) => wanted(e.name.slice(folderOf(e).length).toLowerCase())).map(folderOf)),
  ];
  const folders = foldersWith((name) => name === 'trips.txt');
  // Readers look at the top level only, so a feed there is the feed.
  if (folders.includes('')) return '';
  if (folders.length > 1) {
    const quoted = folders.slice(0, MAX_FOLDERS_NAMED).map<Reason>(quote);
    const all = quoted.reduce((first, second) => coded('one_and_other', { first, second }));
    throw new InvalidFeed(coded('zip_several_feeds', { folders: all }));
  }
  const inner = entries.filter(({ name }) => /\.zip$/i.test(name)).map(({ name }) => quote(name));
  if (folders.length === 0 && inner.length > 0) {
    throw new InvalidFeed(coded('zip_in_zip', { names: inner.join(', ') }));
  }
  return folders[0] ?? foldersWith(isSpecified)[0] ?? '';
}

/** Finds the feed in a zip. */
export function findLayout(allEntries: Entry[]): Layout {
  const entries = allEntries.filter((entry) => !DESKTOP_METADATA.test(entry.name));
  const folder = feedFolder(entries);
  const deviations: CodedReason[] = [];
  if (folder) deviations.push(coded('had_folder', { folder: quote(folder) }));
  if (entries.length < allEntries.length) deviations.push(coded('had_metadata'));

  const files = new Map<string, Entry>();
  for (const entry of entries.filter(({ name }) => name.startsWith(folder))) {
    const given = entry.name.slice(folder.length).replace(/^\/+/, '');
    const name = isSpecified(given.toLowerCase()) ? given.toLowerCase() : given;
    if (name !== given) deviations.push(coded('had_upper_case'));
    const duplicate = files.get(name);
    if (duplicate && checksumOf(duplicate) !== checksumOf(entry)) {
      throw new InvalidFeed({ file: name, fault: coded('entry_twice') });
    }
    if (duplicate) deviations.push(coded('had_file_twice'));
    files.set(name, entry);
  }
  // What lies beside the folder, such as a licence, stays with the feed, but never becomes one of its tables.
  for (const entry of entries.filter(({ name }) => !name.startsWith(folder))) {
    const { name } = entry;
    if (files.has(name) || isSpecified(name.toLowerCase()))
      deviations.push(coded('had_stray_file', { name: quote(name) }));
    else files.set(name, entry);
  }
  return { files, deviations };
}

/** Writes the files, each unchanged, to a new zip under their proper names. */
export async function repack(files: Layout['files'], path: string): Promise<void> {
  const packed = new yazl.ZipFile();
  const output = createWriteStream(path);
  const fail = (error: Error) => output.destroy(error);
  packed.on('error', fail);
  for (const [name, entry] of files) {
    packed.addReadStreamLazy(name, { mtime: entry.record.lastModDate, size: entry.bytes }, (provide) => {
      provide(null, Readable.from(chunksOf(entry), { objectMode: false }).on('error', fail));
    });
  }
  packed.end();
  await pipeline(packed.outputStream, output);
}
