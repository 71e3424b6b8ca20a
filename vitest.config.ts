import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Most tests wait on other processes, so more workers than cores pays.
    maxWorkers: 4,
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
