import { freePort } from '../redis-server.ts';
import { until } from '../until.ts';
import { serverFolder } from './process.ts';

/** A real ntfy on loopback. It has no folder for attachments, so it refuses a text that is too long. */
export async function startNtfy() {
  const folder = serverFolder('ntfy');
  const address = `127.0.0.1:${await freePort()}`;
  const config = folder.write('server.yml', `listen-http: "${address}"\nvisitor-request-limit-burst: 10000\n`);
  await folder.launch('ntfy', ['serve', '--config', config], {}, {}).prints(/Listening on/);
  const url = `http://${address}`;
  // It logs that line just before it listens.
  await until('ntfy answers', () => fetch(`${url}/v1/health`).catch(() => undefined));
  return {
    url,
    /** What a phone that subscribes to the topic gets, oldest first. */
    async messages(topic: string): Promise<any[]> {
      const lines = (await (await fetch(`${url}/${topic}/json?poll=1`)).text()).split('\n');
      return lines.filter(Boolean).map((line) => JSON.parse(line));
    },
  };
}
