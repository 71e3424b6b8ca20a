import { parentPort, workerData } from 'node:worker_threads';
import { compareDigests } from './changes.ts';
import { inspect } from './inspection.ts';

const tasks = { inspect, compareDigests };

export type Tasks = typeof tasks;

const { task, args } = workerData as { task: keyof Tasks; args: unknown[] };
parentPort?.postMessage(await Reflect.apply(tasks[task], undefined, args));
