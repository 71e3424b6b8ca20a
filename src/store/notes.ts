import type { Store } from './store.ts';

/** Small JSON documents under one topic, such as each feed's state. Their number is bounded by the configuration. */
export class Notes<Note> {
  readonly #key: string;

  constructor(
    private readonly store: Store,
    topic: string,
  ) {
    this.#key = store.key('notes', topic);
  }

  async read(name: string): Promise<Note | undefined> {
    const text = await this.store.redis.hget(this.#key, name);
    return text === null ? undefined : (JSON.parse(text) as Note);
  }

  async readAll(): Promise<Map<string, Note>> {
    const texts = await this.store.redis.hgetall(this.#key);
    return new Map(Object.entries(texts).map(([name, text]) => [name, JSON.parse(text) as Note]));
  }

  async write(name: string, note: Note): Promise<void> {
    await this.store.redis.hset(this.#key, name, JSON.stringify(note));
  }

  async remove(name: string): Promise<void> {
    await this.store.redis.hdel(this.#key, name);
  }
}
