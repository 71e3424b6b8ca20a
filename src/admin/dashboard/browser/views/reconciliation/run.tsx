import type { Difference, RunReport } from '../../../../../bookings/reconcile/run-report.ts';
import { undecidedIn } from '../../../../../bookings/reconcile/undecided.ts';
import { eventTypeName, fieldName } from '../../../../../events/wording/event-names.ts';
import { coded } from '../../../../../events/wording/reasons.ts';
import { dayText } from '../../../../../events/wording/times.ts';
import { counted, joined } from '../../../../../events/wording/values.ts';
import { Paged } from '../../components/paged.tsx';
import { Badge } from '../../components/status.tsx';
import { Detail, TraceLink, TraceLinks } from '../../components/texts.tsx';
import { Time } from '../../components/time.tsx';
import { amount, language, number, t } from '../../state/language.ts';

const foundIn = ({ found }: RunReport) => Object.values(found).reduce((sum, count) => sum + count, 0);

export function runResult(run: RunReport): string {
  if (run.error) return t('Fehlgeschlagen', 'Failed');
  const [found, undecided] = [foundIn(run), undecidedIn(run)];
  const result = joined(
    ', ',
    found > 0 && amount(found, ['Abweichung', 'Abweichungen'], ['difference', 'differences']),
    undecided > 0 && `${counted(undecided, 'bookings', language.get())} ${t('ungeklärt', 'left undecided')}`,
  );
  return result || t('Keine Abweichung', 'No difference');
}

function remarksOf(run: RunReport) {
  const remarks = [
    [
      run.unconfirmed,
      t(
        'Hier beendet, bei RufBusle offen; ein späterer Lauf entscheidet',
        'Closed here but open in RufBusle; a later run decides',
      ),
    ],
    [
      run.postponed,
      t('Währenddessen geändert; wird gleich erneut verglichen', 'Changed meanwhile; compared again in a moment'),
    ],
    [run.absent, t('Hier offen, bei RufBusle nicht aufgeführt', 'Open here but not listed by RufBusle')],
    [run.unknownStatus, t('Unbekannter Status', 'Unknown status')],
    [run.malformed, t('Nicht lesbar', 'Unreadable')],
  ] as const;
  return remarks.filter(([{ count }]) => count > 0);
}

const day = (date: string) => dayText(date, language.get(), { year: false });

function Differences({ source, rows }: { source: string; rows: Difference[] }) {
  const lang = language.get();
  return (
    <ul class="stack tight">
      {rows.map(({ id, type, rideDate, changed = [], withheld }) => (
        <li key={id + type}>
          <TraceLink id={id} source={source} />{' '}
          {joined(
            ' · ',
            eventTypeName(type, lang),
            changed.map((field) => fieldName(field, lang)).join(', '),
            day(rideDate),
            withheld === 'recorded' && t('nur vermerkt', 'only recorded'),
          )}
        </li>
      ))}
    </ul>
  );
}

export function Run({ run }: { run: RunReport }) {
  const { source, differences, error, causes } = run;
  const lang = language.get();
  const isDry = run.trigger === 'dry-run';
  const triggers = {
    schedule: t('nach Zeitplan', 'scheduled'),
    request: t('auf Wunsch', 'on request'),
    'dry-run': t('Probelauf, nichts gesendet', 'dry run, nothing sent'),
  };
  const remarks = remarksOf(run);
  return (
    <li class="entry stack tight">
      <div class="spread">
        <span>
          <span class="strong">
            <Time at={run.startedAt} />
          </span>{' '}
          <span class="muted">
            · {triggers[run.trigger]} · {day(run.from)} – {day(run.until)} · {counted(run.bookings, 'bookings', lang)}
          </span>
        </span>
        <Badge tone={error ? 'bad' : foundIn(run) + undecidedIn(run) > 0 ? 'warning' : 'good'}>{runResult(run)}</Badge>
      </div>
      <Detail text={run.codedError ?? error} />
      {differences.length + remarks.length > 0 && (
        <details open={isDry}>
          <summary>{t('Einzelheiten', 'Details')}</summary>
          <Paged rows={differences} name={source}>
            {(rows) => <Differences source={source} rows={rows} />}
          </Paged>
          <ul class="stack tight">
            {foundIn(run) > differences.length && (
              <li class="muted">
                … {t('und weitere', 'and more')}: {number(foundIn(run) - differences.length)}
              </li>
            )}
            {remarks.map(([{ count, ids }, label]) => (
              <li key={label}>
                {label} ({number(count)})
                <TraceLinks ids={ids} />
              </li>
            ))}
          </ul>
          <Detail
            text={causes.length > 0 ? coded('items_unreadable', { causes: run.codedCauses ?? causes }) : undefined}
          />
        </details>
      )}
    </li>
  );
}
