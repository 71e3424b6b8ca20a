import { randomBytes } from 'node:crypto';
import { TEST_PREFIX } from '../events/event-types.ts';

export function sampleId(): string {
  return TEST_PREFIX + randomBytes(5).toString('hex');
}
