import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ReasonError } from '../../events/wording/reason-error.ts';
import { coded } from '../../events/wording/reasons.ts';
import { errorCode } from '../../platform/errors.ts';
import type { FeedState } from './feed-state.ts';

/** A version's files never change. They are removed only several publications after it was replaced. */
export interface VersionFiles {
  version: string;
  dir: string;
  zipPath: string;
  digestsPath: string;
  rideIndexPath: string;
}

/** One sink's folder, which holds its versions and their state, and is shared by all nodes. This class only reads. */
export class FeedFolder {
  readonly dir: string;
  readonly statePath: string;
  readonly versionsDir: string;
  readonly scratchDir: string;

  constructor(
    dataDir: string,
    private readonly sink: string,
  ) {
    this.dir = join(dataDir, 'feeds', sink);
    this.statePath = join(this.dir, 'state.json');
    this.versionsDir = join(this.dir, 'versions');
    this.scratchDir = join(this.dir, 'tmp');
  }

  filesOf(version: string): VersionFiles {
    const dir = join(this.versionsDir, version);
    const zipPath = join(dir, `${this.sink}.gtfs.zip`);
    return { version, dir, zipPath, digestsPath: join(dir, 'digests.bin'), rideIndexPath: join(dir, 'rides.bin') };
  }

  async read(): Promise<FeedState> {
    try {
      return JSON.parse(await readFile(this.statePath, 'utf8'));
    } catch (error) {
      if (errorCode(error) === 'ENOENT') return { revision: 0, versions: [], rejected: [], unannounced: [] };
      const params = { path: this.statePath, code: errorCode(error) };
      throw new ReasonError(coded(error instanceof SyntaxError ? 'feed_state_damaged' : 'cannot_read', params));
    }
  }

  /** For deciding what is due. The feed's maintenance meets the same failure, and records and logs it. */
  readIfPossible(): Promise<FeedState | undefined> {
    return this.read().catch(() => undefined);
  }

  /** Undefined before the first publication. It reads one small file, so it may be polled. */
  async published(): Promise<VersionFiles | undefined> {
    const { published } = await this.read();
    return published && this.filesOf(published.version);
  }
}
