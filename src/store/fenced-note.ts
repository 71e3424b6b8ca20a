import { randomUUID } from 'node:crypto';
import { UserError } from '../log/user-error.ts';
import { script } from './script.ts';
import type { Store } from './store.ts';

const fenced = script(
  'frees',
  `local holders = notesKey(input.topic .. ':holders')
if input.takes then call('HSET', holders, input.name, input.token) end
if call('HGET', holders, input.name) ~= input.token then return 0 end
if ARGV[2] then call('HSET', notesKey(input.topic), input.name, ARGV[2]) end
return 1`,
);

export class Superseded extends UserError {
  constructor() {
    super('Another worker took over, or the store was lost; try again.');
  }
}

/** The right to write one note. It ends when another worker takes it, and with a lost store. */
export class FencedNote<Note> {
  readonly #claim: { topic: string; name: string; token: string };

  constructor(
    private readonly store: Store,
    topic: string,
    name: string,
  ) {
    this.#claim = { topic, name, token: randomUUID() };
  }

  async take(): Promise<void> {
    await this.store.run(fenced, { ...this.#claim, takes: true });
  }

  /** Throws `Superseded` if the right has ended. */
  async confirm(): Promise<void> {
    if (!(await this.store.run(fenced, this.#claim))) throw new Superseded();
  }

  async write(note: Note): Promise<void> {
    if (!(await this.store.run(fenced, this.#claim, [JSON.stringify(note)]))) throw new Superseded();
  }
}
