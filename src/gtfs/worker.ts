import { parentPort, workerData } from 'node:worker_threads';
import { compareDigests } from './changes.ts';
import type { inspect as inspectZip } from './inspection.ts';

/** Loading the check takes longer than most comparisons. */
const inspect: typeof inspectZip = async (...args) => (await import('./inspection.ts')).inspect(...args);

const tasks = { inspect, compareDigests };

export type Tasks = typeof tasks;

const { task, args } = workerData as { task: keyof Tasks; args: unknown[] };
parentPort?.postMessage(await Reflect.apply(tasks[task], undefined, args));
