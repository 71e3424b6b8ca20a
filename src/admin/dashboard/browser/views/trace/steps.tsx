import { answerText } from '../../../../../events/wording/confirmation.ts';
import type { TracedEvent } from '../../../../operations/trace.ts';
import { Icon } from '../../components/icon.tsx';
import type { Tone } from '../../components/status.tsx';
import { Detail } from '../../components/texts.tsx';
import { Time } from '../../components/time.tsx';
import { language, t } from '../../state/language.ts';

type Step = TracedEvent['steps'][number];

function stepLook(
  { kind, sink, operator = '', via, status, cause, to }: Step,
  { origin, madeFor, isByHand }: TracedEvent,
): [Tone, string] {
  const arrivals = {
    webhook: t('Als Webhook eingegangen', 'Arrived as a webhook'),
    reconciliation: t('Beim Abgleich gefunden', 'Found by reconciliation'),
    gateway: t('Von Weiche erzeugt', 'Raised by Weiche'),
  };
  const looks: Record<Step['kind'], [Tone, string]> = {
    arrived: [
      'good',
      isByHand
        ? t('Von Hand storniert, da fraglich', 'Canceled by hand, as it was in doubt')
        : arrivals[madeFor ? 'gateway' : origin],
    ],
    duplicate: ['neutral', t('Doppelt eingegangen, nicht noch einmal gesendet', 'Arrived again; not sent twice')],
    attempt:
      status === 'refused'
        ? ['bad', t(`Von ${sink} abgelehnt`, `Refused by ${sink}`)]
        : ['warning', t(`Versuch bei ${sink} fehlgeschlagen`, `Attempt at ${sink} failed`)],
    delivered: ['good', t(`An ${sink} zugestellt`, `Delivered to ${sink}`)],
    skipped: ['neutral', t(`Für ${sink} übersprungen`, `Skipped for ${sink}`)],
    queued:
      cause === 'replay'
        ? ['waiting', t(`Auf Wunsch erneut für ${sink} eingereiht`, `Queued again for ${sink} on request`)]
        : ['waiting', t(`Von Weiche für ${sink} nachgereicht`, `Queued for ${sink} by Weiche`)],
    dismissed: ['neutral', t(`Für ${sink} verworfen`, `Dismissed for ${sink}`)],
    moved: ['neutral', t(`Von ${sink} an ${to} übergeben`, `Moved from ${sink} to ${to}`)],
    confirmed: ['good', answerText({ status: 'confirmed', operator, via }, language.get())],
    declined: ['bad', answerText({ status: 'declined', operator, via }, language.get())],
  };
  return looks[kind];
}

function Routes({ routes }: Pick<TracedEvent, 'routes'>) {
  const labels = {
    matched: t('Passende Routen', 'Routes matched'),
    followed: t('Der Buchung gefolgt', 'Followed the booking'),
    declined: t('Nicht zutreffend', 'Did not apply'),
    failed: t('Bedingung fehlerhaft', 'Condition failed'),
  };
  return (
    <>
      {Object.entries(labels).map(([result, label]) => {
        const names = routes.filter((route) => route.result === result).map(({ route }) => route);
        return names.length > 0 && <span key={result} class="sub">{`${label}: ${names.join(', ')}`}</span>;
      })}
    </>
  );
}

export function Steps({ event }: { event: TracedEvent }) {
  return (
    <div class="stack tight">
      <h3 class="eyebrow">{t('Ablauf', 'What happened')}</h3>
      <ol class="steps">
        {event.steps.map((step) => {
          const [tone, text] = stepLook(step, event);
          return (
            <li key={`${step.at} ${step.kind} ${step.sink}`} class={`step tone-${tone}`}>
              <Icon name={tone} />
              <div>
                {text}
                {step.kind === 'arrived' && <Routes routes={event.routes} />}
                <Detail text={step.codedReason ?? step.codedNote} />
                <Detail text={step.reply} />
              </div>
              <span class="kind">
                <Time at={step.at} />
              </span>
            </li>
          );
        })}
      </ol>
    </div>
  );
}
