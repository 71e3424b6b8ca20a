import { expect, onTestFinished, test } from 'vitest';
import { bookbaseBody, minute } from '../../support/bodies.ts';
import { startHttpReceiver } from '../../support/http-receiver.ts';
import { startWeiche } from '../../support/weiche.ts';

test('after a restore, a receiver that drops what it has seen still ends on the newest event', async () => {
  const crm = await startHttpReceiver();
  const weiche = await startWeiche({ sinks: { crm: { type: 'http', url: crm.url } } });
  onTestFinished(async () => {
    await weiche.dispose();
    await crm.stop();
  });
  const [created, canceled] = [bookbaseBody(), bookbaseBody('booking.cancelled', {}, minute(1))];
  expect(await weiche.cli('backup', 'old.backup')).toMatchObject({ code: 0 });
  await weiche.post('praxis', canceled);
  await expect.poll(() => crm.requests.length).toBe(1);
  await weiche.stop();
  expect(await weiche.cli('restore', 'old.backup', '--replace')).toMatchObject({ code: 0 });
  await weiche.start();

  // The creation was still being retried, and the cancellation is sent again by hand.
  await weiche.postAll('praxis', [created, canceled]);
  await expect.poll(() => crm.events().map(({ state }) => state)).toEqual(['canceled', 'open', 'canceled']);
  expect(crm.events()[2].id).toBe(crm.events()[0].id);
  expect(crm.requests[2].headers['webhook-id']).not.toBe(crm.requests[0].headers['webhook-id']);
});
