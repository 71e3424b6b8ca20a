import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { UserError } from '../../../platform/errors.ts';
import type { Logger } from '../../../platform/log.ts';
import { every, ifInTime } from '../../../platform/timers.ts';
import { logFailure, StoreUnavailable } from '../failures.ts';
import { rewriteAppendOnlyFile } from '../rewrite-log.ts';
import { isLocked } from './directory-lock.ts';
import { identifyOpenLog } from './log-files.ts';
import { GUARD_SOCKET } from './server-guard.ts';
import type { ServerProcess } from './server-process.ts';
import { shortPathTo } from './sockets.ts';
import type { Supervisor } from './supervisor.ts';

const PAUSE_MS = 1000;
const PING_TIMEOUT_MS = 1000;
/** About 15 s. Pings are counted instead of time, since Weiche itself may have been suspended. */
const MAX_UNANSWERED_PINGS = 8;
const AFTER_FAILED_RESCUE_MS = 5000;
const LAST_RESCUE_MS = 10_000;

interface WatchdogOptions {
  dir: string;
  socket: string;
  supervisor: Supervisor;
  log: Logger;
  maxUnansweredPings?: number;
}

/**
 * Looks after what a running server does not notice itself: that it hangs, and that its files were deleted or replaced.
 * In that case it goes on writing to a file that no restart would read, and all that is left is in its memory.
 */
export class Watchdog {
  /** Resolves if the folder itself is deleted or replaced. Lock and socket went with it, so Weiche must start anew. */
  readonly failure: Promise<UserError>;
  #fail = (_error: UserError) => {};
  /** It has no time limits, since it could not be made again once the socket's file is gone. */
  readonly #client: Redis;
  readonly #guardInode: number | undefined;
  readonly #stopChecks: () => Promise<void>;
  #unanswered = 0;
  #openLog: { name: string; inode: number; server: ServerProcess } | undefined;
  #rescue: Promise<void> | undefined;

  constructor(private readonly options: WatchdogOptions) {
    this.failure = new Promise((resolve) => {
      this.#fail = resolve;
    });
    this.#guardInode = this.#currentGuardInode();
    const connection = {
      enableReadyCheck: false,
      maxRetriesPerRequest: 0,
      disconnectTimeout: 200,
      retryStrategy: () => 50,
    };
    // `Connections` reports an outage.
    this.#client = new Redis({ path: options.socket, ...connection }).on('error', () => {});
    const failed = (error: Error) => logFailure(options.log, 'the managed Redis could not be checked', error);
    this.#stopChecks = every(PAUSE_MS, () => this.#check(), failed);
  }

  /** Resolves once a restart would find all that the server holds now. */
  async confirmLog(): Promise<void> {
    if (!this.#rescue && this.#isLogInPlace()) return;
    this.#rescue ??= this.#rewriteLog().then(
      () => {
        this.#rescue = undefined;
      },
      (error: Error) => {
        this.options.log.error({ cause: error.message }, "The store's files could not be written anew");
        setTimeout(() => (this.#rescue = undefined), AFTER_FAILED_RESCUE_MS).unref();
        throw new StoreUnavailable("the store's files are gone, and could not be written anew");
      },
    );
    await this.#rescue;
  }

  async stop(): Promise<void> {
    const stopped = this.#stopChecks();
    // A failure has been logged, and the stop goes on.
    if (this.options.supervisor.running && this.#isFolderOurs()) {
      await ifInTime(LAST_RESCUE_MS, this.confirmLog()).catch(() => {});
    }
    this.#client.disconnect();
    await ifInTime(PING_TIMEOUT_MS, stopped);
  }

  async #check(): Promise<void> {
    const server = this.options.supervisor.running;
    const isAnswering = server !== undefined && (await this.#ping(server));
    const isFolderOurs = this.#isFolderOurs();
    const isSaved =
      isAnswering &&
      (await this.confirmLog().then(
        () => true,
        () => false,
      ));
    // While a server still holds the only copy, ending it would lose that.
    if (isFolderOurs || (server && !isSaved && !(await this.#hasOtherOwner()))) return;
    const outcome = isSaved ? 'The store has been written there anew' : 'The store could not be saved';
    this.#fail(
      new UserError(`${this.options.dir} was deleted or replaced while Weiche ran. ${outcome}. Start Weiche again.`),
    );
  }

  async #ping(server: ServerProcess): Promise<boolean> {
    const { log, maxUnansweredPings = MAX_UNANSWERED_PINGS } = this.options;
    // A server that is stuck in a script answers with an error.
    const reply = await ifInTime(PING_TIMEOUT_MS, this.#client.ping()).catch(() => undefined);
    this.#unanswered = reply ? 0 : this.#unanswered + 1;
    if (this.#unanswered >= maxUnansweredPings) {
      log.error('The managed Redis has stopped answering; killing it');
      this.#unanswered = 0;
      server.kill();
    }
    return reply !== undefined;
  }

  #currentGuardInode(): number | undefined {
    return statSync(join(this.options.dir, GUARD_SOCKET), { throwIfNoEntry: false })?.ino;
  }

  #isFolderOurs(): boolean {
    return this.#currentGuardInode() === this.#guardInode;
  }

  /** With the lock gone, a second Weiche may have started in the folder. */
  async #hasOtherOwner(): Promise<boolean> {
    if (this.#isFolderOurs() || this.#currentGuardInode() === undefined) return false;
    const short = shortPathTo(this.options.dir);
    return isLocked(short.path).finally(short.release);
  }

  /** A copy that was put in place of the open file has the same name, but another inode. */
  #isLogInPlace(): boolean {
    const [server, known] = [this.options.supervisor.running, this.#openLog];
    const found = identifyOpenLog(this.options.dir);
    if (!found) return false;
    if (known && known.server === server && known.name === found.name) return known.inode === found.inode;
    this.#openLog = server && { ...found, server };
    return true;
  }

  async #rewriteLog(): Promise<void> {
    const { dir, log } = this.options;
    if (await this.#hasOtherOwner()) throw new Error('another Weiche has started in that folder');
    log.error({ dir }, "The store's files were deleted or replaced while Redis ran; writing them anew from its memory");
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    await this.#client.config('SET', 'dir', dir);
    await rewriteAppendOnlyFile(this.#client);
    if (!this.#isLogInPlace()) throw new Error('they are gone again');
    log.info("The store's files are whole again; nothing was lost");
  }
}
