import { ADMIN_TOKEN, type Weiche } from './weiche.ts';

export const VIEWER_TOKEN = 'short-viewer-token';

/** Calls the admin API with a token, or with the headers given in its place. */
export function adminClient(weiche: Weiche, credentials: string | Record<string, string> = ADMIN_TOKEN) {
  const headers = typeof credentials === 'string' ? { authorization: `Bearer ${credentials}` } : credentials;
  async function call(path: string, init: RequestInit) {
    const response = await fetch(`${weiche.adminUrl}${path}`, init);
    const text = await response.text();
    const body = response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, text, body };
  }
  return {
    get: (path: string) => call(path, { headers }),
    post: (path: string, body: object | string = {}, more: Record<string, string> = {}) =>
      call(path, {
        method: 'POST',
        body: typeof body === 'string' ? body : JSON.stringify(body),
        headers: { 'content-type': 'application/json', ...headers, ...more },
      }),
  };
}
