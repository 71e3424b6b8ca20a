import { checkWritable } from '../../delivery/sinks/file.ts';
import type { ProbeResult, SinkContext } from '../../delivery/sinks/sink.ts';
import { errorCode } from '../../platform/errors.ts';
import { isWholeFile } from '../../platform/outbound/download.ts';
import { httpGet } from '../../platform/outbound/http-get.ts';
import { FeedFolder } from '../feeds/feed-folder.ts';
import { type GtfsSettings, publishedPath } from './kind.ts';

const TIMEOUTS = { headersMs: 15_000, idleMs: 15_000, totalMs: 15_000 };

/** Reads no more than the head of the answer. A source's API is probed with the source. */
export async function probeFeed(settings: GtfsSettings, context: SinkContext): Promise<ProbeResult> {
  const path = publishedPath(context.name, settings, context);
  for (const file of [new FeedFolder(context.dataDir, context.name).statePath, path]) {
    try {
      await checkWritable(file, 'file');
    } catch (error) {
      return {
        ok: false,
        detail: `Cannot write ${file} (${errorCode(error)}). Weiche's user must be able to replace it.`,
      };
    }
  }
  const { url, headers } = settings;
  if (!url) return { ok: true, detail: `${path} can be written.` };
  try {
    const request = { url, headers, dispatcher: await context.outbound.dispatcher(), timeouts: TIMEOUTS };
    const { status, origin } = await httpGet(request, async (answer) => answer);
    return isWholeFile(status)
      ? { ok: true, detail: `${origin} answers, and ${path} can be written.` }
      : { ok: false, detail: `${origin} answered HTTP ${status}. Check "url" and "headers".` };
  } catch (error) {
    return { ok: false, detail: `${(error as Error).message}. Check "url" and any proxy in between.` };
  }
}
