import { type Logger, pino } from 'pino';

export type { Logger };

/** JSON lines for a log collector, readable lines on a terminal. Lines carry ids and codes, never payload values. */
export async function createLogger(level: string): Promise<Logger> {
  if (!process.stdout.isTTY) return pino({ level, timestamp: pino.stdTimeFunctions.isoTime });
  const { build } = await import('pino-pretty');
  return pino(
    { level },
    build({ sync: true, singleLine: true, ignore: 'pid,hostname', translateTime: 'SYS:HH:MM:ss' }),
  );
}
