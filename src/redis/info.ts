import type { Redis } from 'ioredis';

export type Info = Record<string, string | undefined>;

export async function readInfo(server: Redis, section = 'default'): Promise<Info> {
  const text = await server.info(section);
  return Object.fromEntries([...text.matchAll(/^(\w+):(.*)$/gm)].map(([, field, value]) => [field, value]));
}
