import { expect, test } from 'vitest';
import { erasedEvent } from '../../../src/bookings/erase/erased-event.ts';
import { addressPattern } from '../../../src/bookings/erase/mentions.ts';
import { SENDERS } from '../../../src/intake/sources/registry.ts';

const ADDRESS = 'erika@example.org';
const KEPT = { seats: 1, operator: 'taxi', 'ride.line': 'R7' };

test.each([
  ['an undocumented field', { note: ADDRESS }, {}],
  ['a documented field', { source: `mail from ${ADDRESS}` }, { source: 'mail from [erased]' }],
  ['an object in a documented field', { source: { name: 'Erika' } }, {}],
])('the old values of a change are erased like its data: %s', (_, personal, left) => {
  const event: any = { origin: 'reconciliation', data: { id: 'b1', seats: 2 }, previous: { ...KEPT, ...personal } };
  const erase = (stored: any, now: number) => erasedEvent(stored, SENDERS.rufbusle, addressPattern(ADDRESS), now);
  const erased = erase({ event }, 1);
  expect(erased.event.previous).toEqual({ ...KEPT, ...left });
  expect(erased.erased).toEqual({ at: 1, wasOpen: true });
  expect(erase(erased, 2)).toEqual(erased);
});
