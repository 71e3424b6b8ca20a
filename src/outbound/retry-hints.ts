/** Whether the same GET may well succeed later. */
export const isTransient = (status: number) => status >= 500 || status === 408 || status === 429;

/** The wait that a `Retry-After` header asks for, in seconds or by a date. */
export function retryAfterMs(header: string | string[] | undefined): number | undefined {
  const value = [header].flat()[0]?.trim() ?? '';
  // Every HTTP date starts with its weekday and is in GMT, though the asctime form does not say so.
  const date = /^[A-Z]/.test(value) ? Date.parse(value.replace(/( GMT)?$/, ' GMT')) : Number.NaN;
  const wait = /^\d+(\.\d+)?$/.test(value) ? Math.ceil(Number(value) * 1000) : date - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}
