import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isoTime } from '../../src/platform/format.ts';

test('isoTime writes what toISOString does', () => {
  const instants = fc.oneof(fc.integer({ min: -8.64e15, max: 8.64e15 }), fc.integer({ min: 0, max: 4e12 }));
  fc.assert(
    fc.property(instants, (epochMs) => isoTime(epochMs) === new Date(epochMs).toISOString()),
    { seed: 1, numRuns: 5000 },
  );
  expect(() => isoTime(Number.NaN)).toThrow(RangeError);
});
