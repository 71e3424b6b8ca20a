import { useState } from 'preact/hooks';
import { likelyCausesOf } from '../../../../../events/wording/alarms.ts';
import { FEED_WORDS } from '../../../../../events/wording/feed-words.ts';
import { countText, problemWording } from '../../../../../events/wording/problems.ts';
import { AdminButton } from '../../components/admin-button.tsx';
import { Icon } from '../../components/icon.tsx';
import { Facts } from '../../components/layout.tsx';
import { bookings } from '../../components/operators.ts';
import type { Tone } from '../../components/status.tsx';
import { Detail, TraceLinks, WithCommands } from '../../components/texts.tsx';
import { momentText } from '../../components/time.tsx';
import { api } from '../../state/api.ts';
import { useGateway } from '../../state/gateway.ts';
import { amount, language, number, t } from '../../state/language.ts';
import { PauseButton } from '../sinks-view.tsx';
import { type Problem, problemLink } from './problem-link.ts';

function ProblemRow({ problem }: { problem: Problem }) {
  const { code, name, severity, since, count, ids, recipients, codedReason } = problem;
  const { alarms, sinks } = useGateway();
  const alarm = alarms.find((each) => each.alarm === code && (each.sink ?? each.route ?? each.source) === name);
  const sink = code === 'sink_paused' ? sinks.find((each) => each.name === name) : undefined;
  const { title, meaning, advice, counts = '' } = problemWording(problem, language.get());
  const isAboutBookings = code.startsWith('booking') && code !== 'booking_unrouted';
  const tone = severity === 'failing' ? 'bad' : 'warning';
  return (
    <div class={`problem tone-${tone}`}>
      <Icon name={tone} />
      <div class="problem-text">
        <h2>
          {title}
          {name && `: ${name}`}
          {isAboutBookings && count ? ` (${bookings(count)})` : ''}
        </h2>
        <p class="muted">{meaning}</p>
        <Detail text={codedReason} />
        {recipients && <p>{recipients.join(', ')}</p>}
        <details>
          <summary>{FEED_WORDS[language.get()].advice}</summary>
          <div class="stack tight">
            <ol class="advice">
              {advice.map((step) => (
                <li key={step}>
                  <WithCommands text={step} />
                </li>
              ))}
            </ol>
            <Facts
              of={[
                [t('Seit', 'Since'), since && momentText(since)],
                [counts, !isAboutBookings && count !== undefined && countText(code, count, language.get())],
                [t('Betroffen', 'Concerns'), ids?.length && <TraceLinks key="ids" ids={ids} />],
              ]}
            />
            {likelyCausesOf(alarm ?? {}, language.get()).map((cause) => (
              <p key={cause} class="muted">
                {cause}
              </p>
            ))}
          </div>
        </details>
      </div>
      <div class="row">
        {sink?.status === 'paused' && !sink.held && <PauseButton sink={sink} />}
        {code === 'store_lost' && (
          <AdminButton look="small" onClick={() => api.acknowledgeLoss({}).then(() => undefined)}>
            {t('Zur Kenntnis genommen', 'Acknowledge')}
          </AdminButton>
        )}
        <a class="button small" href={problemLink(problem)}>
          {t('Ansehen', 'Look into it')}
          <span class="unseen">
            : {title} {name}
          </span>
        </a>
      </div>
    </div>
  );
}

const FIRST_PROBLEMS = 5;

function useWords(): [tone: Tone, headline: string, explanation: string] {
  const { verdict, problems, sources, isStale } = useGateway();
  const points = amount(problems.length, ['Punkt braucht', 'Punkte brauchen'], ['thing needs', 'things need']);
  const attention = `${points} ${t('Ihre Aufmerksamkeit', 'your attention')}.`;
  if (isStale) {
    const explanation = t(
      'Ob Buchungen ankommen, lässt sich gerade nicht sagen.',
      'It is not known right now whether bookings arrive.',
    );
    return ['bad', t('Zustand unbekannt', 'State unknown'), explanation];
  }
  if (verdict === 'failing') return ['bad', t('Nicht alles kommt an', 'Not everything is getting through'), attention];
  if (verdict === 'warning') return ['warning', t('Läuft, mit Einschränkungen', 'Working, with warnings'), attention];
  if (sources.every(({ counts }) => counts.stored === 0)) {
    const explanation = t('Bisher ist noch keine Meldung eingegangen.', 'No event has arrived yet.');
    return ['good', t('Weiche ist bereit', 'Weiche is ready'), explanation];
  }
  const explanation = t('Meldungen werden angenommen und zugestellt.', 'Events are being accepted and delivered.');
  return ['good', t('Alles läuft', 'Everything is working'), explanation];
}

export function Verdict() {
  const { problems } = useGateway();
  const [tone, headline, explanation] = useWords();
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? problems : problems.slice(0, FIRST_PROBLEMS);
  return (
    <section class="card flush">
      <div class={`verdict tone-${tone}`} aria-live="polite">
        <Icon name={tone} />
        <div>
          <h1>{headline}</h1>
          <p>{explanation}</p>
        </div>
      </div>
      {shown.map((problem) => (
        <ProblemRow key={`${problem.code} ${problem.name}`} problem={problem} />
      ))}
      {problems.length > FIRST_PROBLEMS && (
        <p class="problem">
          <button type="button" class="button small" onClick={() => setShowsAll(!showsAll)}>
            {showsAll
              ? t('Weniger anzeigen', 'Show fewer')
              : t(`Alle ${number(problems.length)} anzeigen`, `Show all ${number(problems.length)}`)}
          </button>
        </p>
      )}
    </section>
  );
}
