import { z } from 'zod';

export const redisSettings = z.string();

export type RedisSettings = z.output<typeof redisSettings>;
