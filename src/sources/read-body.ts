import { isJsonObject, type JsonObject } from '../events/json.ts';
import type { Reading, Sender } from './sender.ts';

/** Far above any real body, and far below what overflows the stack of a recursive reader. */
const DEEPEST_NESTING = 64;

const utf8 = new TextDecoder('utf-8', { fatal: true });

function isNestedDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (levels === 0) return true;
  for (const child of Object.values(value)) if (isNestedDeeper(child, levels - 1)) return true;
  return false;
}

/** `body` is given back where the bytes were a JSON object at all. */
export function readBody(sender: Sender, bytes: Uint8Array): { reading: Reading; body?: JsonObject } {
  const unreadable = (cause: string) => ({ reading: { kind: 'unreadable', cause } as const });
  let body: unknown;
  try {
    body = JSON.parse(utf8.decode(bytes));
  } catch (error) {
    // The parser's own message quotes the body, which may name a person.
    return unreadable(error instanceof SyntaxError ? 'the body is not JSON' : 'the body is not UTF-8');
  }
  if (!isJsonObject(body)) return unreadable('the body is not a JSON object');
  if (isNestedDeeper(body, DEEPEST_NESTING)) return unreadable(`the body is nested deeper than ${DEEPEST_NESTING}`);
  return { reading: sender.read(body), body };
}
