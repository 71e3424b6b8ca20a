import { hash } from 'node:crypto';
import { openArchive } from '../gtfs/archive.ts';
import { FEED_LIMITS } from '../gtfs/limits.ts';

const BY_REASON = 'reason ';

/** For what is no zip or was never downloaded. An error page, say, differs with every request. */
export const identityByReason = (reason: string) => BY_REASON + reason;

/** After a good feed, the same reason is a new incident. */
export const outlastsGoodFeed = (identity: string) => !identity.startsWith(BY_REASON);

/** The same for the same files in a new zip, as a source that exports on each request sends them. */
export async function identityOfBadZip(path: string, sha256: string, reason: string): Promise<string> {
  const archive = await openArchive(path, FEED_LIMITS).catch(() => undefined);
  if (!archive) return reason.startsWith('not a zip') ? identityByReason(reason) : sha256;
  archive.zip.close();
  const files = archive.entries.map(({ fileName, crc32, uncompressedSize }) => [fileName, crc32, uncompressedSize]);
  return hash('sha256', JSON.stringify(files.sort()));
}
