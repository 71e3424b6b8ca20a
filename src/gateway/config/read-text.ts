import { readFile, stat } from 'node:fs/promises';

const MAX_BYTES = 1024 * 1024;

const CAUSES: Record<string, string> = {
  ENOENT: 'does not exist',
  EACCES: 'may not be read by this user',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'is not in UTF-8 (perhaps UTF-16 or Windows-1252); save it as UTF-8',
};

/** A word processor puts these around a word in place of plain quotes. */
export const IN_TYPOGRAPHIC_QUOTES = /^[\u2018-\u201e]\S*[\u2018-\u201e]$/;

function causeOf(error: unknown): { cause: string } {
  const { code = 'unknown error' } = error as NodeJS.ErrnoException;
  return { cause: CAUSES[code] ?? `cannot be read (${code})` };
}

/** A small file's bytes, or why it cannot be read. `cause` is worded to follow the file's name: "does not exist". */
export async function readBytes(file: string): Promise<{ bytes: Buffer } | { cause: string }> {
  try {
    const entry = await stat(file);
    if (!entry.isFile()) return { cause: entry.isDirectory() ? 'is a folder, not a file' : 'is not a regular file' };
    if (entry.size > MAX_BYTES) return { cause: 'is larger than 1 MiB' };
    return { bytes: await readFile(file) };
  } catch (error) {
    return causeOf(error);
  }
}

export async function readText(file: string): Promise<{ text: string } | { cause: string }> {
  const read = await readBytes(file);
  if ('cause' in read) return read;
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(read.bytes);
    if (text.includes('\0')) return { cause: 'holds NUL bytes (perhaps it is UTF-16); save it as UTF-8' };
    return { text: text.replace(/\r\n?/g, '\n') };
  } catch (error) {
    return causeOf(error);
  }
}
