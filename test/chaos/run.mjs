// `npm run chaos`. Node 20 cannot run TypeScript, so the test runner's loader does.
import { fileURLToPath } from 'node:url';
import { createViteServer } from 'vitest/node';

const loader = await createViteServer({
  configFile: false,
  server: { middlewareMode: true, ws: false, watch: null },
  optimizeDeps: { noDiscovery: true },
});
const { main } = await loader.ssrLoadModule(fileURLToPath(new URL('command.ts', import.meta.url)));
process.exit((await main()) ? 0 : 1);
