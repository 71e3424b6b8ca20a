import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { inEnglish, reasonFields } from '../../../src/events/wording/reasons.ts';
import { inspect } from '../../../src/timetable/gtfs/inspection.ts';
import { FEED_LIMITS } from '../../../src/timetable/gtfs/limits.ts';
import { feedFiles, zipOf } from '../../support/feeds.ts';

const root = mkdtempSync(join(tmpdir(), 'weiche-gtfs-'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** Saves a zip: given whole, as entries, or as the files in which it differs from the clean feed. */
export function saved(feed: any) {
  const workDir = mkdtempSync(join(root, 'feed-'));
  const zipPath = join(workDir, 'download.zip');
  const files = Array.isArray(feed) ? feed : { ...feedFiles(), ...feed };
  writeFileSync(zipPath, Buffer.isBuffer(feed) ? feed : zipOf(files));
  return { zipPath, workDir };
}

/** The check without its thread, whose start takes longer than a small feed. Its reasons come in English. */
export async function inspected(feed: any, limits = {}): Promise<any> {
  const { zipPath, workDir } = saved(feed);
  const result = await inspect(zipPath, workDir, { ...FEED_LIMITS, ...limits });
  if (!result.usable) return { zipPath, ...result, ...reasonFields(result.reason) };
  const { warnings } = result.summary;
  const summary = { ...result.summary, warnings: warnings.map((warning) => inEnglish(warning)) };
  return { zipPath, ...result, summary, codedWarnings: warnings };
}

export function zones(...features: [id: string, rings: number[][][]][]) {
  return JSON.stringify({
    type: 'FeatureCollection',
    features: features.map(([id, coordinates]) => ({
      type: 'Feature',
      id,
      properties: { stop_name: `Zone ${id}` },
      geometry: { type: 'Polygon', coordinates },
    })),
  });
}

export const square = (lon: number, lat: number, reach = 0.01) =>
  [-1, 1, 1, -1, -1].map((x, i) => [lon + x * reach, lat + (i === 2 || i === 3 ? reach : -reach)]);
