// A place is where a value stands in a request: `header.x-event`, `body.order.id`, or `body.0.id` in a list.

import { isNested, type JsonObject } from '../../../platform/json.ts';
import type { Headers } from '../signature.ts';

export interface Request {
  body: unknown;
  headers: Headers;
}

/** The header's name in lower case, or undefined for a place in the body. */
export function headerOf(place: string): string | undefined {
  return place.startsWith('header.') ? place.slice('header.'.length).toLowerCase() : undefined;
}

const stepsOf = (place: string) => place.split('.').slice(1);
const childOf = (parent: unknown, step: string) =>
  isNested(parent) && Object.hasOwn(parent, step) ? (parent as JsonObject)[step] : undefined;

export function valueIn({ body, headers }: Request, place: string): unknown {
  const header = headerOf(place);
  return header ? childOf(headers, header) : stepsOf(place).reduce(childOf, body);
}

function withChild(parent: unknown, [step, ...rest]: string[], value: unknown): unknown {
  if (step === undefined) return value;
  const child = withChild(childOf(parent, step), rest, value);
  const isList = /^\d{1,3}$/.test(step) && (Array.isArray(parent) || !isNested(parent));
  if (isList) return Object.assign(Array.isArray(parent) ? [...parent] : [], { [step]: child });
  return { ...(isNested(parent) && parent), [step]: child };
}

/** A copy of the request with `value` at the place. Objects and lists on the way are made as needed. */
export function withValueIn({ body, headers }: Request, place: string, value: unknown): Request {
  const header = headerOf(place);
  if (header) return { body, headers: { ...headers, [header]: String(value) } };
  return { body: withChild(body, stepsOf(place), value), headers };
}
