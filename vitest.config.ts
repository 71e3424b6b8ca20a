import { defineConfig } from 'vitest/config';
import { BUNDLED_SOURCE } from './test/support/global-setup.ts';

export default defineConfig({
  resolve: { alias: [{ find: /^(?:\.\.\/)+src\/(.*)\.ts$/, replacement: `${BUNDLED_SOURCE}/$1.js` }] },
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    server: { deps: { external: [/\/\.test-build\//] } },
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Most tests wait on other processes, so more workers than cores pays.
    maxWorkers: 5,
    expect: { poll: { timeout: 20_000, interval: 25 } },
    env: {
      AWS_ACCESS_KEY_ID: 'test',
      AWS_SECRET_ACCESS_KEY: 'test',
      AWS_EC2_METADATA_DISABLED: 'true',
      // Tests reach nothing outside, and every process that they start would spend time on reading it.
      NODE_EXTRA_CA_CERTS: '',
    },
  },
});
