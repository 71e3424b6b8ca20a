import { expect, onTestFinished, test } from 'vitest';
import { Simulator } from '../../../src/cli/simulator/simulator.ts';
import { SECRET } from '../../support/bodies.ts';
import { startHttpReceiver } from '../../support/http-receiver.ts';
import { startSmtpServer } from '../../support/smtp-server.ts';
import { ADMIN_TOKEN, startWeiche } from '../../support/weiche.ts';

test('an old backup revives no canceled ride, and its mails say that they may be repeats', async () => {
  const [rufbusle, dispatch, smtp] = await Promise.all([Simulator.start(), startHttpReceiver(), startSmtpServer()]);
  const configWith = (key: string) => ({
    sources: { musterstadt: { type: 'rufbusle', secret: SECRET, api: { url: rufbusle.api.url, key } } },
    sinks: {
      dispatch: { type: 'http', url: dispatch.url },
      mail: { type: 'email', smtp: smtp.url, from: 'weiche@example.org', to: 'taxi@example.org' },
    },
    routes: [{ name: 'bookings', events: 'booking.*', to: ['dispatch', 'mail'] }],
  });
  const weiche = await startWeiche(configWith(rufbusle.key));
  onTestFinished(async () => {
    await weiche.dispose();
    await Promise.all([rufbusle.close(), dispatch.stop(), smtp.stop()]);
  });
  const act = (path: string) =>
    fetch(`${weiche.adminUrl}/api/${path}`, { method: 'POST', headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
  const announce = (type: string, data: object) =>
    weiche.post('musterstadt', { type, occurredAt: new Date().toISOString(), data });

  // Both bookings wait for the sink when the backup is made, and one is canceled afterwards.
  dispatch.answer({ status: 503 });
  await act('sinks/mail/pause');
  for (const id of ['bkg_kept', 'bkg_canceled'])
    await announce('booking.created', rufbusle.book({ id }, { webhook: false }));
  expect(await weiche.cli('backup', 'old.backup')).toMatchObject({ code: 0 });
  dispatch.answer({ status: 200 });
  await announce('booking.canceled', rufbusle.cancel('bkg_canceled', { webhook: false }));
  await Promise.all([act('sinks/dispatch/resume'), act('sinks/mail/resume')]);
  const subjectsOfKept = () => smtp.mails.filter(({ text }) => text.includes('bkg_kept')).map(({ subject }) => subject);
  await expect.poll(subjectsOfKept).toEqual([expect.stringMatching(/^[^[]/)]);
  await expect.poll(() => dispatch.events().some(({ state }) => state === 'canceled')).toBe(true);
  await weiche.stop();
  const highest = Math.max(...dispatch.events().map(({ sequence }) => sequence));
  dispatch.requests.length = 0;

  weiche.configure(configWith('a key that is refused'));
  const restored = await weiche.cli('restore', 'old.backup', '--replace');
  expect(restored.stdout).toContain('dispatch: 2 waiting, held since a restore, until musterstadt has been reconciled');
  await weiche.start();
  expect((await weiche.cli('status')).stdout).toContain('since a restore, until musterstadt has been reconciled');
  expect(dispatch.requests).toEqual([]);

  await weiche.reload(configWith(rufbusle.key));
  await expect
    .poll(() =>
      dispatch
        .events()
        .map(({ subject, state }) => `${subject} ${state}`)
        .sort(),
    )
    .toEqual(['bkg_canceled canceled', 'bkg_kept open']);
  expect(dispatch.events().find(({ state }) => state === 'canceled').sequence).toBeGreaterThan(highest);
  await act('sinks/mail/resume');
  await expect.poll(() => subjectsOfKept()[1]).toMatch(/^\[Evtl\. doppelt\] /);
});
