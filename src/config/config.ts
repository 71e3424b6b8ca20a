import type { Route } from '../routing/route.ts';
import type { Problem } from './problem.ts';
import type { Settings } from './schema.ts';

/** A valid configuration. Durations are milliseconds; `file`, `baseDir`, `dataDir` and the `tls` files are absolute. */
export interface Config extends Omit<Settings, 'routes'> {
  file: string;
  /** The file's folder, where the relative paths of sinks and `outbound` start. */
  baseDir: string;
  personalDataRetention: number;
  routes: Route[];
  warnings: Problem[];
}
