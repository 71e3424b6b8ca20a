import { eventJson } from '../sink.ts';

/** SQS takes only XML characters, and some SQS-compatible servers refuse surrogate pairs as well. */
const UNSAFE_CHARACTERS = /[\u0085\u2028\u2029\ud800-\udfff\ufffe\uffff]/g;

/** An event, or a piece of one, as it stands in a message's body. */
export const sqsJson = (event: object) => eventJson(event, UNSAFE_CHARACTERS);
