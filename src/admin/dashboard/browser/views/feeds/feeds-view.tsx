import { dayOfDate, wallClock } from '../../../../../events/calendar.ts';
import { FEED_WORDS } from '../../../../../events/wording/feed-words.ts';
import { dayText } from '../../../../../events/wording/times.ts';
import type { FeedStatus } from '../../../../../timetable/feeds/status.ts';
import { AdminButton } from '../../components/admin-button.tsx';
import { ApiNotice } from '../../components/api-notice.tsx';
import { Card, Empty, Facts, Page } from '../../components/layout.tsx';
import { Loaded } from '../../components/loaded.tsx';
import { Badge, Notice } from '../../components/status.tsx';
import { Detail, WithCommands } from '../../components/texts.tsx';
import { momentText } from '../../components/time.tsx';
import { api } from '../../state/api.ts';
import { useGateway } from '../../state/gateway.ts';
import { language, t } from '../../state/language.ts';
import { SLOW_POLL_MS, useQuery } from '../../state/use-query.ts';
import { FeedVersion, feedOutcome } from './feed-version.tsx';
import { useNoTripsToday } from './publish-dialog.tsx';

const SOON_DAYS = 14;

/** How long the published feed lasts. */
export function Validity({ until }: { until: string | undefined }) {
  const today = wallClock(Date.parse(useGateway().now)).day;
  if (!until) return <>{t('Noch kein Fahrplan veröffentlicht', 'No timetable published yet')}</>;
  const [days, day] = [(dayOfDate(until) ?? Number.NaN) - today, dayText(until, language.get())];
  if (days < 0) return <Badge tone="bad">{t(`Abgelaufen am ${day}`, `Expired on ${day}`)}</Badge>;
  if (days <= SOON_DAYS) return <Badge tone="warning">{FEED_WORDS[language.get()].expires(days)}</Badge>;
  return <>{t(`Gültig bis ${day}`, `Valid until ${day}`)}</>;
}

function FeedCard({ feed }: { feed: FeedStatus }) {
  const { sink, current, held, failing, lastFetch, rolledBack, url, versions } = feed;
  const words = FEED_WORDS[language.get()];
  const noTrips = useNoTripsToday(current);
  return (
    <Card
      title={sink}
      status={
        <span class="muted">
          <Validity until={current?.validUntil} />
        </span>
      }
      actions={
        <AdminButton icon="again" onClick={() => api.refreshFeed({ sink }).then(feedOutcome)}>
          {t('Jetzt abrufen', 'Fetch now')}
        </AdminButton>
      }
    >
      <ApiNotice />
      {failing && (
        <Notice tone="bad">
          <strong>
            {t('Nicht aktualisiert seit', 'Not updated since')} {momentText(failing.since)}
          </strong>
          <Detail text={failing.codedReason} />
        </Notice>
      )}
      {noTrips && <Notice tone="bad">{noTrips}</Notice>}
      {held && (
        <Notice tone="warning">
          {words.held[held.cause]} {t('Ohne Ihr Zutun erscheint er am', 'Unless you act, it goes live on')}{' '}
          {momentText(held.until)}.
        </Notice>
      )}
      {rolledBack && (
        <Notice tone="waiting">
          {words.rolledBack}:{' '}
          {t(
            'Diese Version bleibt, bis die Quelle eine andere anbietet.',
            'this version stays until the source offers a different one.',
          )}
        </Notice>
      )}
      <Facts
        of={[
          [t('Letzter Abruf', 'Last fetch'), lastFetch && momentText(lastFetch.at)],
          [t('Ergebnis', 'Result'), lastFetch && feedOutcome(lastFetch).text],
          [words.labels.url, url],
        ]}
      />
      <ul>
        {versions.map((kept) => (
          <FeedVersion key={kept.version} feed={feed} kept={kept} />
        ))}
      </ul>
    </Card>
  );
}

export function FeedsView() {
  const feeds = useQuery(api.feeds, {}, SLOW_POLL_MS);
  return (
    <Page
      title={t('Fahrplan', 'Timetable')}
      lead={t(
        'Die GTFS-Fahrpläne, die Weiche prüft und veröffentlicht.',
        'The GTFS feeds that Weiche checks and publishes.',
      )}
    >
      <Loaded query={feeds}>
        {(data) =>
          data.feeds.length > 0 ? (
            data.feeds.map((feed) => <FeedCard key={feed.sink} feed={feed} />)
          ) : (
            <Empty icon="feeds" title={t('Kein Fahrplan eingerichtet', 'No timetable is set up')}>
              <WithCommands
                text={t('Dafür braucht es ein Ziel mit `type: gtfs`.', 'This needs a sink with `type: gtfs`.')}
              />
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
