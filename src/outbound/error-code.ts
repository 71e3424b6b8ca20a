/** Text from outside passes for a code only if it looks like one, so that it cannot carry a value into a log. */
export function asCode(text: unknown): string | undefined {
  return typeof text === 'string' && /^[A-Za-z][\w.]{0,79}$/.test(text) ? text : undefined;
}

/** An error's code, such as ECONNREFUSED. Unlike its message, it quotes no address, secret or reply. */
export function errorCode(error: unknown): string {
  const { code, name } = (error ?? {}) as { code?: unknown; name?: unknown };
  return asCode(code) ?? asCode(name) ?? 'Error';
}

export const CONNECTION_LOST = /^(ECONNRESET|EPIPE|UND_ERR_SOCKET)/;
