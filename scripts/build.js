// Builds dist/ unless it already matches the source. Types are checked by `npm run typecheck`.
import { chmodSync, cpSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { BUNDLE_OPTIONS } from './bundle-options.js';
import { root, run, whenChanged } from './steps.js';

const source = join(root, 'src');
const dist = join(root, 'dist');
const browser = join(source, 'admin/dashboard/browser');
const sourceFiles = readdirSync(source, { recursive: true })
  .map((name) => join('src', name))
  .filter((path) => statSync(join(root, path)).isFile());

function bundleDashboard() {
  const outdir = join(dist, 'admin/dashboard/assets');
  buildSync({
    entryPoints: ['app.tsx', 'sign-in.tsx', 'style.css'].map((file) => join(browser, file)),
    outdir,
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2023',
  });
  cpSync(join(browser, 'static'), outdir, { recursive: true });
}

/** Loading some 2,000 separate modules would take three times as long at every start of a command or a feed check. */
function bundleProgram() {
  buildSync({
    ...BUNDLE_OPTIONS,
    entryPoints: ['cli/main.ts', 'timetable/gtfs/worker.ts'].map((file) => join(source, file)),
    outdir: dist,
    outbase: source,
  });
}

whenChanged(
  [...sourceFiles.sort(), 'scripts/build.js', 'scripts/bundle-options.js', 'tsconfig.json', 'npm-shrinkwrap.json'],
  'dist/.built-from',
  () => {
    rmSync(dist, { recursive: true, force: true });
    run(join(root, 'node_modules/.bin/tsc'), ['--noCheck']);
    cpSync(source, dist, { recursive: true, filter: (path) => path !== browser && !path.endsWith('.ts') });
    bundleDashboard();
    bundleProgram();
    chmodSync(join(dist, 'cli/main.js'), 0o755);
  },
);
