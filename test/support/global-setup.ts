import { execFileSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { BUNDLE_OPTIONS } from '../../scripts/bundle-options.js';
import { root } from '../../scripts/steps.js';

/**
 * Each test file runs in a new process, and loading some 2,000 modules there takes longer than most tests do. So
 * vitest.config.ts has an import from src/ resolve to that module's bundled form in this folder.
 */
export const BUNDLED_SOURCE = join(root, '.test-build');

export default function setup() {
  // Tests start the real command, so dist/ must match the source.
  execFileSync(process.execPath, ['scripts/build.js'], { stdio: 'inherit' });

  const source = join(root, 'src');
  const modules = readdirSync(source, { recursive: true }).filter((name) => /(?<!\.d)\.ts$/.test(name));
  rmSync(BUNDLED_SOURCE, { recursive: true, force: true });
  buildSync({
    ...BUNDLE_OPTIONS,
    entryPoints: modules.map((name) => join(source, name)),
    outbase: source,
    outdir: BUNDLED_SOURCE,
    sourcemap: true,
    sourcesContent: false,
  });
}
