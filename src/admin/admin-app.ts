import type { RequestListener } from 'node:http';
import type { Parts } from '../wiring/parts.ts';

/** `parts` gives those of the configuration in force. */
export async function adminApp(_parts: () => Parts): Promise<RequestListener> {
  return (_request, response) => response.writeHead(404).end();
}
