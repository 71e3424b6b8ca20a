import type { Parts } from '../wiring/parts.ts';

/** Made once for a process. `parts` gives those of the configuration in force. */
export function metricsRenderer(_parts: () => Parts): () => Promise<{ contentType: string; text: string }> {
  return async () => ({ contentType: 'text/plain', text: '' });
}
