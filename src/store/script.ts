import { hash } from 'node:crypto';
import { KEYS } from './keys.ts';

export interface Script {
  source: string;
  sha: string;
}

/**
 * Lua has no rollback, so a script is either refused whole when Redis is out of memory (`grows`)
 * or never refused (`frees`): settling and cleaning up must go on in a full store.
 */
const SHEBANGS = { reads: '#!lua flags=no-writes', grows: '#!lua', frees: '#!lua flags=allow-oom' };

function keyFunctions(body: string): string {
  return Object.entries(KEYS)
    .filter(([name]) => body.includes(`${name}Key(`))
    .map(
      ([name, key]) =>
        `local function ${name}Key(id) return prefix .. '${key}'${key.endsWith(':') ? ' .. id' : ''} end`,
    )
    .join('\n');
}

/**
 * The body can use `call`, `now` and `nowText` (Redis's clock, which all nodes share), `input` (the first argument, decoded)
 * and a function for each key, such as `eventKey(id)`.
 */
export function script(effect: keyof typeof SHEBANGS, body: string): Script {
  const source = `${SHEBANGS[effect]}
local call, prefix, input = redis.call, KEYS[1], cjson.decode(ARGV[1])
local clock = call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local nowText = string.format('%d', now)
${keyFunctions(body)}
${body}`;
  return { source, sha: hash('sha1', source) };
}
