import type { Cluster, Redis } from 'ioredis';
import { UserError } from '../platform/errors.ts';
import { KEYS, type KeyName, STORE_FORMAT, UNFINISHED_RESTORE } from './keys.ts';
import { fromRecord, type LuaRecord, type Script, script } from './script.ts';

export async function refuseNewerFormat(store: Store): Promise<void> {
  const format = Number(await store.redis.hget(store.key('meta'), 'format'));
  if (format <= STORE_FORMAT) return;
  if (format === UNFINISHED_RESTORE) {
    throw new UserError(
      'A restore into this store has not finished. If it was interrupted, run `weiche restore` again.',
    );
  }
  throw new UserError(
    `The store has format ${format}, written by a newer Weiche; this one reads up to format ${STORE_FORMAT}. ` +
      'Upgrade Weiche, or restore a backup made by this version with `weiche restore FILE --replace`.',
  );
}

const readClock = script('reads', 'return now');

/** One instance's part of Redis, over one connection. The operations on it are the other files of this folder. */
export class Store {
  /** The hash tag puts all keys of an instance into one slot of a cluster, so a script may touch any of them. */
  readonly prefix: string;

  constructor(
    readonly redis: Redis | Cluster,
    instance: string,
  ) {
    this.prefix = `{${instance}}:`;
  }

  key(name: KeyName, id = ''): string {
    return this.prefix + KEYS[name] + id;
  }

  /** `texts` follow `input` as ARGV[2] and on, for what is too large to be worth decoding. */
  async run<Reply>({ sha, source }: Script, input: object = {}, texts: string[] = []): Promise<Reply> {
    const args = [this.prefix, JSON.stringify(input), ...texts];
    try {
      return (await this.redis.evalsha(sha, 1, ...args)) as Reply;
    } catch (error) {
      if (!(error instanceof Error && error.message.startsWith('NOSCRIPT'))) throw error;
      return (await this.redis.eval(source, 1, ...args)) as Reply;
    }
  }

  /** For a script that returns `record{ … }`. */
  async runForRecord<Fields>(script: Script, input: object, texts?: string[]): Promise<Fields> {
    return fromRecord(await this.run<LuaRecord<Fields>>(script, input, texts));
  }

  /** Redis's clock, in milliseconds. */
  now(): Promise<number> {
    return this.run(readClock);
  }
}
