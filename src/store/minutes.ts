import type { Store } from './store.ts';

/** What was counted in each of the last minutes, the present one included. Oldest first. */
export async function readMinutes(store: Store, now: number, count: number): Promise<Record<string, number>[]> {
  const last = Math.floor(now / 60_000);
  const first = last - count + 1;
  const minutes = Array.from({ length: count }, (): Record<string, number> => ({}));
  const firstHour = Math.floor(first / 60);
  const hours = Array.from({ length: Math.floor(last / 60) - firstHour + 1 }, (_, index) => firstHour + index);
  await Promise.all(
    hours.map(async (hour) => {
      for (const [field, value] of Object.entries(await store.redis.hgetall(store.key('minutes', String(hour))))) {
        const [minute, what = ''] = field.split(':');
        const counts = minutes[hour * 60 + Number(minute) - first];
        if (counts) counts[what] = Number(value);
      }
    }),
  );
  return minutes;
}
