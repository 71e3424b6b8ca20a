import { oneLine } from '../../../../../events/wording/values.ts';
import { Empty, Page } from '../../components/layout.tsx';
import { Loaded } from '../../components/loaded.tsx';
import { api } from '../../state/api.ts';
import { number, t } from '../../state/language.ts';
import { href, type Query } from '../../state/location.ts';
import { FAST_POLL_MS, useQuery } from '../../state/use-query.ts';
import { BookingCard } from './booking-card.tsx';
import { EventCard } from './event-card.tsx';

function NotFound({ id }: { id: string }) {
  return (
    <div class="card">
      <Empty
        icon="search"
        title={t(`Nichts gefunden zu „${oneLine(id, 80) ?? ''}“`, `Nothing found for “${oneLine(id, 80) ?? ''}”`)}
      >
        {t(
          'Gesucht wird die vollständige Nummer, mit Groß- und Kleinschreibung. Stimmt sie, ist die Buchung noch nicht angekommen oder älter als die Aufbewahrungsfrist. Sobald sie ankommt, erscheint sie hier. ',
          'The search needs the whole id, and is case-sensitive. If that is right, the booking has not arrived yet or is past its retention. It will appear here when it arrives. ',
        )}
        <a href={href('rides')}>{t('In den Fahrten des Tages suchen', "Look among the day's rides")}</a>
      </Empty>
    </div>
  );
}

export function TraceView({ query: { id = '', source } }: { query: Query }) {
  const trace = useQuery(api.trace, { id, source }, FAST_POLL_MS);
  const [booking, ...others] = trace.data?.bookings ?? [];
  const name = trace.data?.events[0]?.reference ?? booking?.subject;
  return (
    <Page
      title={
        booking && others.length === 0 ? `${t('Buchung', 'Booking')} ${oneLine(name, 80)}` : t('Verlauf', 'Timeline')
      }
    >
      {trace.error?.status === 404 ? (
        <NotFound id={id} />
      ) : (
        <Loaded query={trace}>
          {({ bookings, events, omitted }) => (
            <>
              {bookings.map((each) => (
                <BookingCard
                  key={`${each.source} ${each.subject}`}
                  booking={each}
                  events={events.filter((event) => event.source === each.source && event.subject === each.subject)}
                />
              ))}
              {omitted > 0 && (
                <p>
                  <a href={href('events', { search: booking?.subject })}>
                    {t(`Ältere Meldungen (${number(omitted)})`, `Older events (${number(omitted)})`)}
                  </a>
                </p>
              )}
              <ol class="timeline">
                {events.map((event) => (
                  <li key={event.id}>
                    <EventCard event={event} />
                  </li>
                ))}
              </ol>
            </>
          )}
        </Loaded>
      )}
    </Page>
  );
}
