import type { FunctionComponent } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { Loaded } from '../components/loaded.tsx';
import { Notice } from '../components/status.tsx';
import { momentText } from '../components/time.tsx';
import { DialogOutlet } from '../dialogs/dialog.tsx';
import { api } from '../state/api.ts';
import { GatewayContext } from '../state/gateway.ts';
import { t } from '../state/language.ts';
import { place, type Query } from '../state/location.ts';
import { failureText, type Role } from '../state/request.ts';
import { FAST_POLL_MS, useQuery } from '../state/use-query.ts';
import { DeadLettersView } from '../views/dead-letters-view.tsx';
import { EventsView } from '../views/events/events-view.tsx';
import { RefusedView } from '../views/events/refused-view.tsx';
import { FeedsView } from '../views/feeds/feeds-view.tsx';
import { OverviewView } from '../views/overview/overview-view.tsx';
import { ReconciliationView } from '../views/reconciliation/reconciliation-view.tsx';
import { ReportView } from '../views/report/report-view.tsx';
import { RerouteView } from '../views/reroute-view.tsx';
import { RidesView } from '../views/rides/rides-view.tsx';
import { SinksView } from '../views/sinks-view.tsx';
import { SystemView } from '../views/system-view.tsx';
import { TraceView } from '../views/trace/trace-view.tsx';
import { BookingSearch } from './booking-search.tsx';
import { Navigation } from './navigation.tsx';
import { Toast } from './toast.tsx';

const VIEWS = new Map<string, FunctionComponent<{ query: Query }>>([
  ['events', EventsView],
  ['refused', RefusedView],
  ['trace', TraceView],
  ['dead-letters', DeadLettersView],
  ['rides', RidesView],
  ['reroute', RerouteView],
  ['report', ReportView],
  ['sinks', SinksView],
  ['feeds', FeedsView],
  ['reconciliation', ReconciliationView],
  ['system', SystemView],
]);

export function Shell({ role }: { role: Role }) {
  const { view, query } = place.use();
  const { data, error } = useQuery(api.overview, {}, FAST_POLL_MS);
  const View = VIEWS.get(view) ?? OverviewView;
  const main = useRef<HTMLElement>(null);
  const page = `${view}/${query.id}`;
  const lastPage = useRef(page);
  useEffect(() => {
    if (lastPage.current === page) return;
    lastPage.current = page;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);

  return (
    <GatewayContext.Provider value={data && { ...data, isAdmin: role === 'admin', isStale: Boolean(error) }}>
      <div class="shell">
        <header class="topbar">
          <button type="button" class="button skip" onClick={() => main.current?.focus()}>
            {t('Zum Inhalt', 'Skip to content')}
          </button>
          <BookingSearch />
          {data && error && (
            <Notice tone="bad" isAlert>
              <p>
                <strong>{failureText(error)}</strong>{' '}
                {t(
                  `Sie sehen den Stand von ${momentText(data.now)}. Die Seite versucht es weiter.`,
                  `You are seeing the state of ${momentText(data.now)}. The page keeps trying.`,
                )}
              </p>
            </Notice>
          )}
        </header>
        <Navigation view={view} role={role} overview={data} />
        <main ref={main} class="content" tabIndex={-1}>
          <Loaded query={data ? { data } : { error }}>{() => <View key={page} query={query} />}</Loaded>
          <Toast />
        </main>
      </div>
      <DialogOutlet />
    </GatewayContext.Provider>
  );
}
