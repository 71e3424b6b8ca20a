import { UserError } from '../log/user-error.ts';
import { STORE_FORMAT } from './keys.ts';
import type { Store } from './store.ts';

export async function refuseNewerFormat(store: Store): Promise<void> {
  const format = Number(await store.redis.hget(store.key('meta'), 'format'));
  if (format <= STORE_FORMAT) return;
  throw new UserError(
    `The store has format ${format}, written by a newer Weiche; this one reads up to format ${STORE_FORMAT}. ` +
      'Upgrade Weiche, or restore a backup made by this version.',
  );
}
