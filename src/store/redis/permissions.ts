import type { Redis } from 'ioredis';

/** What Weiche's scripts call, by the number of arguments that each needs at least. Channels are optional. */
export const SCRIPT_COMMANDS = [
  'INFO TIME',
  'BITFIELD DEL EXISTS GET HGETALL HLEN HRANDFIELD LPOP MGET PERSIST PEXPIRETIME SCAN SMEMBERS STRLEN TYPE UNLINK ZCARD',
  'EVALSHA EXPIRE HDEL HEXISTS HGET HMGET HSCAN LPUSH MSET PEXPIRE PEXPIREAT RPUSH SADD SET SREM SSCAN XDEL ZMSCORE ZREM ZSCAN ZSCORE',
  'GETRANGE HINCRBY HSET HSETNX LRANGE LSET LTRIM XRANGE XREVRANGE ZADD ZCOUNT ZINTERSTORE ZRANGE ZRANGEBYSCORE ZREMRANGEBYRANK ZREVRANGEBYSCORE ZUNIONSTORE',
  'XADD',
].map((names) => names.split(' '));

// The key stands in for every argument. A server that cannot tell is given the benefit of the doubt.
const DENIED = `#!lua flags=no-writes
local denied, arguments = {}, {}
for _, names in ipairs(cjson.decode(ARGV[1])) do
  for _, name in ipairs(names) do
    local isKnown, isAllowed = pcall(redis.acl_check_cmd, name, unpack(arguments))
    if isKnown and not isAllowed then denied[#denied + 1] = name end
  end
  arguments[#arguments + 1] = KEYS[1]
end
return denied`;

/**
 * Lua has no rollback, so a script that meets a forbidden command would leave an event half stored, and its retry
 * would pass for a duplicate. The permissions are therefore checked beforehand.
 */
export async function whyNotPermitted(server: Redis, instance: string): Promise<string | undefined> {
  const advice = 'See "Permissions" in docs/redis.md';
  try {
    const denied = (await server.eval(DENIED, 1, `{${instance}}:meta`, JSON.stringify(SCRIPT_COMMANDS))) as string[];
    if (denied.length === 0) return undefined;
    return `denies this user ${denied.slice(0, 8).join(', ')}${denied.length > 8 ? ' and more' : ''}. ${advice}`;
  } catch (error) {
    if (!/^(NOPERM|ERR unknown command)/.test((error as Error).message)) throw error;
    return `denies this user Lua scripts or the keys {${instance}}:*. ${advice}`;
  }
}
