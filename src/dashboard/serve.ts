const page = (text: string) => Buffer.from(`<!doctype html><html lang="en"><title>Weiche</title><p>${text}</p></html>`);

/** By URL path. Without a session only the public ones are served, and `/` gives `/sign-in`. */
export function dashboardAssets(): Map<string, { type: string; body: Buffer; isPublic: boolean }> {
  return new Map([
    ['/', { type: 'text/html', body: page('Weiche'), isPublic: false }],
    ['/sign-in', { type: 'text/html', body: page('Sign in'), isPublic: true }],
  ]);
}
