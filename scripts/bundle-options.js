import { createRequire } from 'node:module';

/** What esbuild needs to bundle Weiche's code with its libraries, for the program and for the tests. */
export const BUNDLE_OPTIONS = {
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // Node keeps the text in memory, and lets garbage grow in proportion. Names stay, so stack traces can be read.
  minifyWhitespace: true,
  lineLimit: 120,
  // Unused parts can be left out only of a library's ES modules.
  mainFields: ['module', 'main'],
  alias: {
    // Its main entry adds a PostgreSQL backend, which Weiche does not use.
    bullmq: 'bullmq/dist/esm/classes/index.js',
    // A library that requires it would otherwise get a second copy.
    luxon: createRequire(import.meta.url).resolve('luxon'),
  },
  // Licence texts go into a file beside each chunk. One letter outside ASCII would slow the reading of all its code.
  legalComments: 'linked',
  // For the libraries that are CommonJS.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module';\nconst require = requireFrom(import.meta.url);",
  },
};
