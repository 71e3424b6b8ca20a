import { hash } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { FeedCounts } from '../../events/gateway-data.ts';
import { coded } from '../../events/wording/reasons.ts';
import type { CodedReason, Reason } from '../../platform/reason.ts';
import { type Archive, openArchive } from './archive.ts';
import { encodeRideIndex } from './build-ride-index.ts';
import { encodeDigests } from './changes.ts';
import { InvalidFeed, printable, Warnings } from './faults.ts';
import { FeedReader, fingerprintOf } from './feed-reader.ts';
import type { FeedLimits } from './limits.ts';
import { readTimetable } from './read-timetable.ts';
import type { ServiceDays } from './service-days.ts';
import { findLayout, repack } from './zip-layout.ts';

const MAX_DEVIATIONS_NAMED = 10;

/** Plain JSON, to be kept with a version. */
export interface FeedSummary {
  /** 64 hex digits; equal for the same tables, however they are written and zipped. */
  fingerprint: string;
  counts: FeedCounts;
  /** The trips that have a route, usable stop times and at least one day. */
  runningTrips: number;
  /** The first and the last day on which a trip runs, as YYYY-MM-DD. */
  validFrom: string;
  validUntil: string;
  /** The days on which a trip runs. Absent in versions that 0.1.0 has kept. */
  serviceDays?: ServiceDays;
  warnings: Reason[];
}

export interface UsableFeed {
  usable: true;
  summary: FeedSummary;
  /** The zip that was inspected or, if that had to be repacked, a new one in `workDir`. */
  publishPath: string;
  /** In `workDir`, for `changesBetween`. */
  digestsPath: string;
  /** In `workDir`, for `loadRideIndex`. */
  rideIndexPath: string;
}

export interface UnusableFeed {
  usable: false;
  reason: CodedReason;
  /** A hash of the files in the zip, the same however they were zipped. Absent if they could not be listed. */
  contents?: string;
}

export type Inspection = UsableFeed | UnusableFeed;

function hashOfContents({ entries }: Archive): string {
  const files = entries.map(({ name, record }) => [name, record.crc32, record.uncompressedSize]);
  return hash('sha256', JSON.stringify(files.sort()));
}

/** The whole check of a zip. Whatever finds the feed unusable throws `InvalidFeed`, with the reason. */
export async function inspect(zipPath: string, workDir: string, limits: FeedLimits): Promise<Inspection> {
  let archive: Archive | undefined;
  try {
    archive = await openArchive(zipPath, limits);
    const { files, deviations } = findLayout(archive.entries);
    const warnings = new Warnings();
    const feed = new FeedReader(files, limits, warnings);
    const timetable = await readTimetable(feed);
    const fileDigests = await feed.finish();
    const fingerprint = fingerprintOf(fileDigests);
    deviations.push(...archive.deviations());

    await mkdir(workDir, { recursive: true });
    const publishPath = deviations.length > 0 ? join(workDir, 'repacked.zip') : zipPath;
    if (deviations.length > 0) await repack(files, publishPath);
    const digestsPath = join(workDir, 'digests.bin');
    await writeFile(digestsPath, encodeDigests(timetable, fileDigests));
    const rideIndexPath = join(workDir, 'rides.bin');
    const { bytes, warning } = encodeRideIndex(timetable, limits);
    await writeFile(rideIndexPath, bytes);

    const { counts, runningTrips, validFrom, validUntil, serviceDays } = timetable;
    const distinct = [...new Map(deviations.map((each) => [JSON.stringify(each), each])).values()];
    const repacked =
      distinct.length > 0 ? [coded('repacked', { deviations: distinct.slice(0, MAX_DEVIATIONS_NAMED) })] : [];
    const allWarnings = repacked.map(printable).concat(warnings.list(), warning ?? []);
    const summary = { fingerprint, counts, runningTrips, validFrom, validUntil, serviceDays, warnings: allWarnings };
    return { usable: true, summary, publishPath, digestsPath, rideIndexPath };
  } catch (error) {
    if (!(error instanceof InvalidFeed)) throw error;
    return { usable: false, reason: error.codedReason, contents: archive && hashOfContents(archive) };
  } finally {
    await archive?.close();
  }
}
