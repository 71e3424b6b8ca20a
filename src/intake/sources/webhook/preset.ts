import type { JsonObject } from '../../../platform/json.ts';
import type { Sender, Setup } from '../sender.ts';
import type { Headers, SignatureScheme } from '../signature.ts';

/** Each field lists places such as `body.order.id` or `header.x-topic`. The first that has a fitting value counts. */
export type Places = Partial<Record<'id' | 'type' | 'subject' | 'occurredAt', readonly string[]>>;

/** What a `webhook` source knows of one maker's webhooks. The source's own `fields` replace single ones of these. */
export interface Preset {
  /** What a sentence calls the sender. */
  title: string;
  /** What a list of choices calls it, if not the same. */
  label?: string;
  signature: SignatureScheme;
  fields: Places;
  /** For a field that is put together from several places: given the value at its place, it gives the whole. */
  complete?: Partial<Record<keyof Places, (found: string, body: JsonObject) => string>>;
  /** An event need not have a type. */
  isTypeOptional?: boolean;
  /** The headers under the names that `signature` and `fields` use. */
  renameHeaders?(headers: Headers): Headers;
  /** Headers that say something which the body does not. They are passed on as the event's `headers`. */
  passedHeaders?: readonly string[];
  /** The field that holds the JSON when the body is a form. */
  formField?: string;
  pingType?: string;
  /** The type of a sample, unless another is asked for. */
  sampleType: string;
  sample(type: string, now: Date): { body: JsonObject | undefined; headers?: Headers };
  doubtAbout?: Sender['doubtAbout'];
  setup: Omit<Setup, 'events'>;
}
