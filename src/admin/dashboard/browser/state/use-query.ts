import { useEffect, useState } from 'preact/hooks';
import type { RequestFailed } from './request.ts';
import { sharedValue } from './shared-value.ts';

export const FAST_POLL_MS = 2000;
export const SLOW_POLL_MS = 5000;

const revision = sharedValue(0);

/** Makes every query on the page fetch again. */
export const refreshAll = () => revision.set(revision.get() + 1);

export interface QueryResult<Data> {
  data?: Data;
  /** Set if the last request failed. `data` then keeps the previous answer. */
  error?: RequestFailed;
  /** Rises with each `refreshAll`, and stays the same across polls. */
  revision?: number;
}

/**
 * Fetches, and polls every `everyMs` while the page is visible. After an outage it retries even without `everyMs`.
 * When `input` changes, the answer to the old input is dropped at once.
 */
export function useQuery<Input, Data>(ask: (input: Input) => Promise<Data>, input: Input, everyMs?: number) {
  const key = JSON.stringify(input);
  const asked = revision.use();
  const [state, setState] = useState<QueryResult<Data> & { key?: string }>({});

  useEffect(() => {
    const ended = new AbortController();
    let timer: number | undefined;
    const again = () => {
      if (!document.hidden) return load();
      document.addEventListener('visibilitychange', again, { once: true, signal: ended.signal });
    };
    async function load() {
      const outcome: QueryResult<Data> = await ask(JSON.parse(key)).then(
        (data) => ({ data, error: undefined, revision: asked }),
        (error) => ({ error }),
      );
      if (ended.signal.aborted) return;
      setState((before) => ({ ...(before.key === key && before), ...outcome, key }));
      const { error } = outcome;
      // What is not found may still arrive, so only a request that can never succeed ends the polling.
      const isBadRequest = error?.status === 400;
      const pause = error?.isOutage ? FAST_POLL_MS : everyMs;
      if (pause && !isBadRequest) timer = window.setTimeout(again, pause);
    }
    load();
    return () => {
      ended.abort();
      clearTimeout(timer);
    };
  }, [ask, key, everyMs, asked]);

  return (state.key === key ? state : {}) as QueryResult<Data>;
}
