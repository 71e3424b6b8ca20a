import type { Operation } from '../operation.ts';

export const alarmOperations: Operation[] = [];
