import { Simulator } from '../../../src/cli/simulator/simulator.ts';
import { bookbaseBody, rufbusleBody, SECRET, signature } from '../../support/bodies.ts';
import { startHttpReceiver } from '../../support/http-receiver.ts';
import { ADMIN_TOKEN, ARCHIVE, SOURCES, startWeiche } from '../../support/weiche.ts';

export const VIEWER_TOKEN = 'test-viewer-token-0123456789abcdef';
export const HOSTILE = '<img src=x onerror=alert(1)><script>alert(2)</script>';
export const HOSTILE_ID = `${HOSTILE}/?#%${'x'.repeat(60)}`;

/** A running gateway with a little of everything. `dispatch` refuses the bookings in `refused`. */
export async function startDistrict() {
  const [simulator, dispatch, crm] = await Promise.all([Simulator.start(), startHttpReceiver(), startHttpReceiver()]);
  const refused = new Map<string, string>();
  dispatch.answer(({ body }) => {
    const reply = refused.get(JSON.parse(body).subject);
    return reply ? { status: 422, body: reply } : { status: 200 };
  });
  const config = {
    admin: { viewerToken: VIEWER_TOKEN },
    sources: {
      ...SOURCES,
      musterstadt: { ...SOURCES.musterstadt, api: { url: simulator.api.url, key: simulator.key } },
    },
    sinks: {
      dispatch: { type: 'http', url: dispatch.url },
      'lift-bus': { type: 'file', path: './lift-bus.jsonl' },
      archive: ARCHIVE,
      crm: { type: 'http', url: crm.url, personalData: 'include' },
      timetable: { type: 'gtfs', source: 'musterstadt', public: true },
    },
    routes: [
      { name: 'bookings', from: 'musterstadt', events: 'booking.*', to: ['dispatch', 'archive'] },
      {
        name: 'wheelchair',
        from: 'musterstadt',
        events: 'booking.*',
        when: 'data.wheelchairUsers > 0',
        to: 'lift-bus',
      },
      { name: 'appointments', from: 'praxis', to: ['archive', 'crm'] },
      { name: 'refetch', from: 'musterstadt', events: 'feed.updated', to: 'timetable' },
    ],
  };
  const weiche = await startWeiche(config);
  Object.assign(simulator.webhooks.settings, { url: `${weiche.url}/hooks/musterstadt`, secret: SECRET });

  async function api(path: string, body?: object): Promise<any> {
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-type': 'application/json' };
    const init = body && { method: 'POST', body: JSON.stringify(body) };
    return (await fetch(`${weiche.adminUrl}/api/${path}`, { headers, ...init })).json();
  }
  await api('feeds/timetable/refresh', {});
  await api('reconciliation/run', {});

  return {
    ...{ simulator, dispatch, weiche, config, refused, api },

    /** Good and bad traffic, so that every view has something to show. */
    async fill() {
      refused.set('bkg_refused', '{"error":"unknown vehicle class"}').set(HOSTILE_ID, HOSTILE);
      // The new timetable below moves the first trip, which would add a change to each booking on it.
      const tripId = simulator.district.trips[1].id;
      const twice = rufbusleBody(
        'booking.created',
        simulator.book({ id: 'bkg_refused', tripId, wheelchairUsers: 0 }, { webhook: false }),
      );
      await weiche.postAll('musterstadt', [twice, twice]);
      simulator.book({ id: HOSTILE_ID, tripId, boardingStopId: HOSTILE });
      simulator.book({ id: 'bkg_lift', tripId, wheelchairUsers: 1 });
      simulator.cancel(simulator.book({ tripId }).id);
      await weiche.post('praxis', bookbaseBody());
      await weiche.post('praxis', 'no JSON');
      await weiche.post('musterstadt', '{}', { 'X-Rufbusle-Signature': signature('{}', 'another secret') });
      simulator.updateFeed(undefined, { webhook: false });
      await api('feeds/timetable/refresh', {});
    },

    async stop() {
      await weiche.dispose();
      await Promise.all([simulator.close(), dispatch.stop(), crm.stop()]);
    },
  };
}

export const VIEWS = [
  '',
  'events',
  'refused',
  'trace?id=bkg_refused',
  'dead-letters',
  'rides?date=tomorrow',
  'report',
  'reroute',
  'sinks',
  'feeds',
  'reconciliation',
  'system',
];
