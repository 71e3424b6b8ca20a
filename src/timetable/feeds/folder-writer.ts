import { randomUUID } from 'node:crypto';
import { constants, copyFile, mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { ReasonError } from '../../events/wording/reason-error.ts';
import { coded } from '../../events/wording/reasons.ts';
import { ifPresent, moveDurably, sync } from '../../platform/durable-files.ts';
import { errorCode, UserError } from '../../platform/errors.ts';
import type { UsableFeed } from '../gtfs/inspection.ts';
import type { Feed } from './feed.ts';
import type { FeedFolder } from './feed-folder.ts';
import { type FeedState, keptVersion } from './feed-state.ts';

const remove = (path: string) => rm(path, { recursive: true, force: true });

async function stampOf(path: string, version: string): Promise<string> {
  const stats = await ifPresent(stat(path));
  return [version, path, stats?.size, stats?.mtimeMs].join(' ');
}

/** Whether the sink's `path` is missing, or is not the published version. */
export async function needsPlacing({ path }: Feed, { published, placed }: FeedState): Promise<boolean> {
  return published !== undefined && placed !== (await stampOf(path, published.version));
}

export async function isWhole(folder: FeedFolder, version: string): Promise<boolean> {
  const { zipPath, digestsPath, rideIndexPath } = folder.filesOf(version);
  const found = await Promise.all([zipPath, digestsPath, rideIndexPath].map((path) => ifPresent(stat(path))));
  return !found.includes(undefined);
}

/**
 * Changes a feed's folder, for one run of its task. A version's files are written before the state lists it, and
 * removed only when the state no longer does. So saving the state is the one step at which anything takes effect.
 */
export class FolderWriter {
  private constructor(
    readonly feed: Feed,
    public state: FeedState,
  ) {}

  static async open(feed: Feed): Promise<FolderWriter> {
    return new FolderWriter(feed, await feed.folder.read());
  }

  /** A worker that was frozen past its lock must not undo its successor's work. */
  async #refuseIfOvertaken(): Promise<void> {
    if ((await this.feed.folder.read()).revision === this.state.revision) return;
    throw new ReasonError(coded('feed_folder_changed'));
  }

  async #scratchPath(): Promise<string> {
    const { scratchDir } = this.feed.folder;
    await mkdir(scratchDir, { recursive: true });
    return join(scratchDir, randomUUID());
  }

  async inScratch<Result>(work: (dir: string) => Promise<Result>): Promise<Result> {
    const dir = await this.#scratchPath();
    await mkdir(dir);
    return work(dir).finally(() => remove(dir));
  }

  async save(state: FeedState): Promise<void> {
    const next = { ...state, revision: this.state.revision + 1 };
    const draft = await this.#scratchPath();
    await writeFile(draft, JSON.stringify(next, null, 2));
    await this.#refuseIfOvertaken();
    await moveDurably(draft, this.feed.folder.statePath);
    this.state = next;
  }

  /** Moves an inspection's files in. They are swept away again unless the state comes to name the version. */
  async keep(version: string, inspected: UsableFeed): Promise<void> {
    const { folder } = this.feed;
    if (keptVersion(this.state, version) && (await isWhole(folder, version))) return;
    const files = folder.filesOf(version);
    await mkdir(files.dir, { recursive: true });
    await moveDurably(inspected.publishPath, files.zipPath);
    await moveDurably(inspected.digestsPath, files.digestsPath);
    await moveDurably(inspected.rideIndexPath, files.rideIndexPath);
    for (const dir of [folder.versionsDir, folder.dir, dirname(folder.dir)]) await sync(dir);
  }

  /** A copy rather than a link: `path` may be on another file system, and whoever writes to it spoils no version. */
  async place(): Promise<void> {
    const { path, folder } = this.feed;
    const version = this.state.published?.version;
    if (!version || !(await needsPlacing(this.feed, this.state))) return;
    // Its name does not end in .zip, or a consumer that scans the folder would read it.
    const prefix = `.${basename(path)}.weiche-`;
    const draft = join(dirname(path), prefix + randomUUID());
    try {
      await mkdir(dirname(path), { recursive: true });
      for (const name of await readdir(dirname(path))) if (name.startsWith(prefix)) await rm(join(dirname(path), name));
      await copyFile(folder.filesOf(version).zipPath, draft, constants.COPYFILE_FICLONE);
      await this.#refuseIfOvertaken();
      await moveDurably(draft, path);
    } catch (error) {
      await remove(draft).catch(() => {});
      throw error instanceof UserError
        ? error
        : new ReasonError(coded('cannot_write', { path, code: errorCode(error) }));
    }
    await this.save({ ...this.state, placed: await stampOf(path, version) });
  }

  /** Removes versions that are no longer kept, and whatever a crash has left. */
  async sweep(): Promise<void> {
    const { scratchDir, versionsDir } = this.feed.folder;
    await this.#refuseIfOvertaken();
    await remove(scratchDir);
    for (const name of (await ifPresent(readdir(versionsDir))) ?? []) {
      if (!keptVersion(this.state, name)) await remove(join(versionsDir, name));
    }
  }
}
