import type { WeicheEvent } from '../events/event.ts';

/**
 * Legal in JSON, yet trouble later: SQS takes only XML characters, some servers of its kind refuse surrogate pairs as
 * well, and some readers of lines break at U+0085, U+2028 and U+2029.
 */
const TROUBLESOME = /[\u0085\u2028\u2029\ud800-\udfff\ufffe\uffff]/g;

/** The event on one line. Parsing it gives back every string unchanged. */
export function eventJson(event: WeicheEvent): string {
  return JSON.stringify(event).replace(TROUBLESOME, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
