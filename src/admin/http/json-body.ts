import { Readable } from 'node:stream';
import type { Context } from 'koa';
import { isJsonObject, type JsonObject } from '../../platform/json.ts';
import { Pacer } from '../../platform/pacer.ts';

const ITEMS_PER_STEP = 1000;

const isLongList = (value: unknown): value is unknown[] => Array.isArray(value) && value.length > ITEMS_PER_STEP;

async function* jsonInSteps(result: JsonObject): AsyncGenerator<string> {
  const pacer = new Pacer();
  const fields = Object.entries(result).filter(([, value]) => value !== undefined);
  for (const [index, [name, value]] of fields.entries()) {
    yield `${index === 0 ? '{' : ','}${JSON.stringify(name)}:`;
    if (!isLongList(value)) {
      yield JSON.stringify(value);
      continue;
    }
    for (let start = 0; start < value.length; start += ITEMS_PER_STEP) {
      yield (start === 0 ? '[' : ',') + JSON.stringify(value.slice(start, start + ITEMS_PER_STEP)).slice(1, -1);
      await pacer.restIfDue();
    }
    yield ']';
  }
  yield '}';
}

/** Answers with an operation's result. One with a long list is written in steps, so that webhooks need not wait. */
export function answerWithJson(context: Context, result: unknown): void {
  const isLong = isJsonObject(result) && Object.values(result).some(isLongList);
  context.body = isLong ? Readable.from(jsonInSteps(result), { objectMode: false }) : result;
  if (isLong) context.type = 'json';
}
