// JSON that keeps what its sender wrote. `JSON.parse` rounds whole numbers above 2^53, and some senders' ids are that large.

import { randomUUID } from 'node:crypto';
import { parse } from 'lossless-json';
import { BigInteger } from './json.ts';

/** A JSON value that has not been parsed, because it is only passed on. It has no line break. */
export class JsonText {
  constructor(readonly text: string) {}
}

const MAY_HOLD_BIG_INTEGER = /[:,[]\s*-?\d{16}/;

function readNumber(digits: string): number | BigInteger {
  const number = Number(digits);
  return Number.isSafeInteger(number) || !/^-?\d+$/.test(digits) ? number : new BigInteger(digits);
}

/** As `JSON.parse`, but a whole number that is too large for a `number` becomes a `BigInteger`. */
export function parseExactly(text: string): unknown {
  if (!MAY_HOLD_BIG_INTEGER.test(text)) return JSON.parse(text);
  return parse(text, null, { parseNumber: readNumber, onDuplicateKey: ({ newValue }) => newValue });
}

export function holdsBigInteger(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (value instanceof BigInteger) return true;
  for (const key in value) if (holdsBigInteger((value as Record<string, unknown>)[key])) return true;
  return false;
}

/** Stands before a `BigInteger`'s digits while they are a string. No outside text can know it. */
const MARKER = randomUUID();
const MARKED = new RegExp(`"${MARKER}(-?\\d+)"`, 'g');

/** As `JSON.stringify`, but a `BigInteger` is written as a number, with all its digits. */
export function stringifyExactly(value: unknown): string {
  if (value instanceof JsonText) return value.text;
  if (!holdsBigInteger(value)) return JSON.stringify(value);
  const marked = JSON.stringify(value, function (this: Record<string, unknown>, key, child: unknown) {
    return this[key] instanceof BigInteger ? MARKER + child : child;
  });
  return marked.replace(MARKED, '$1');
}

/** The position of the quote that ends the string which begins at `start`. */
function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end > 0; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text[end - 1 - backslashes] === '\\') backslashes += 1;
    if (backslashes % 2 === 0) return end;
  }
  return text.length;
}

/**
 * Goes through a JSON object once, without parsing it. Gives how deeply it is nested, and the text of its member `name`
 * without line breaks. For text that is not JSON the result means nothing.
 */
export function scanObject(text: string, name: string): { depth: number; member?: JsonText } {
  let [depth, deepest, keyStart, keyEnd] = [0, 0, 0, 0];
  let valueStart: number | undefined;
  let member: string | undefined;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') {
      keyStart = at;
      keyEnd = endOfString(text, at);
      at = keyEnd;
    } else if (character === '{' || character === '[') deepest = Math.max(deepest, ++depth);
    else if (depth > 1) depth -= character === '}' || character === ']' ? 1 : 0;
    else if (character === ':') {
      valueStart = isKey(text.slice(keyStart, keyEnd + 1), name) ? at + 1 : undefined;
      keyEnd = keyStart;
    } else if ((character === ',' || character === '}') && valueStart !== undefined)
      member = text.slice(valueStart, at);
  }
  return { depth: deepest, member: member === undefined ? undefined : withoutLineBreaks(member) };
}

/** A key may be written with escapes. */
function isKey(written: string, name: string): boolean {
  if (!written.includes('\\')) return written === `"${name}"`;
  const plain = written.replace(/\\u([\da-f]{4})/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
  return plain === `"${name}"`;
}

/** In JSON a line break can only stand between two tokens. */
export function withoutLineBreaks(json: string): JsonText {
  // Searching for one character is many times quicker than the pattern.
  const hasLineBreak = json.includes('\n') || json.includes('\r');
  return new JsonText((hasLineBreak ? json.replace(/[\r\n]+/g, '') : json).trim());
}
