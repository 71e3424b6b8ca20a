import type { Operation } from '../operation.ts';

export const rideOperations: Operation[] = [];
