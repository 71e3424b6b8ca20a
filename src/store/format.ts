import { UserError } from '../log/user-error.ts';
import { STORE_FORMAT, UNFINISHED_RESTORE } from './keys.ts';
import type { Store } from './store.ts';

export async function refuseNewerFormat(store: Store): Promise<void> {
  const format = Number(await store.redis.hget(store.key('meta'), 'format'));
  if (format <= STORE_FORMAT) return;
  if (format === UNFINISHED_RESTORE) {
    throw new UserError(
      'A restore into this store has not finished. If it was interrupted, run `weiche restore` again.',
    );
  }
  throw new UserError(
    `The store has format ${format}, written by a newer Weiche; this one reads up to format ${STORE_FORMAT}. ` +
      'Upgrade Weiche, or restore a backup made by this version with `weiche restore FILE --replace`.',
  );
}
