import { script } from './script.ts';
import type { Store } from './store.ts';

const dueScript = script(
  'reads',
  `local due = {}
for _, sink in ipairs(call('SMEMBERS', sinksKey())) do
  if call('EXISTS', outboxKey(sink)) == 1 or call('ZCOUNT', retriesKey(sink), '-inf', now) > 0 then
    local held = call('HMGET', sinkKey(sink), 'paused', 'notBefore')
    if not held[1] and (tonumber(held[2]) or 0) <= now then due[#due + 1] = sink end
  end
end
return due`,
);

/** The sinks that have something to send now. Outboxes are the truth, so this mends any lost wake-up. */
export function dueSinks(store: Store): Promise<string[]> {
  return store.run(dueScript);
}
