import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { writeDurably } from '../../platform/durable-files.ts';

const stopListSchema = z.object({
  /** The API that it came from. Another city may use the same ids for other stops. */
  api: z.string(),
  /** A digest of the content. */
  version: z.string(),
  stops: z.array(z.tuple([z.string(), z.string()])),
});

/** A source's stops, as ids and names. */
export type StopList = z.infer<typeof stopListSchema>;

const fileOf = (dataDir: string, source: string) => join(dataDir, 'stops', `${source}.json`);

/** The copy in the data directory, which needs no Redis. Undefined if missing or damaged: it is then fetched again. */
export async function readStopFile(dataDir: string, source: string): Promise<StopList | undefined> {
  try {
    return stopListSchema.parse(JSON.parse(await readFile(fileOf(dataDir, source), 'utf8')));
  } catch {
    return undefined;
  }
}

export async function writeStopFile(dataDir: string, source: string, list: StopList): Promise<void> {
  const file = fileOf(dataDir, source);
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeDurably(file, JSON.stringify(list));
}
