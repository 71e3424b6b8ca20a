import type { ComponentChildren } from 'preact';
import type { ConfirmationStatus } from '../../../../events/confirmation.ts';
import type { EventSummary } from '../../../event-summary.ts';
import type { TracedEvent } from '../../../operations/trace.ts';
import type { Sink } from '../state/gateway.ts';
import { t } from '../state/language.ts';
import { Icon } from './icon.tsx';

/** Each tone has its own icon, so that colour is never the only signal. */
export type Tone = 'good' | 'warning' | 'bad' | 'waiting' | 'neutral';

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return (
    <span class={`badge tone-${tone}`}>
      <Icon name={tone} />
      <span>{children}</span>
    </span>
  );
}

interface NoticeProps {
  tone: Tone;
  /** Makes screen readers announce it at once. */
  isAlert?: boolean;
  children: ComponentChildren;
}

export function Notice({ tone, isAlert, children }: NoticeProps) {
  return (
    <div class={`notice tone-${tone}`} role={isAlert ? 'alert' : undefined}>
      <Icon name={tone} />
      <div class="stack tight">{children}</div>
    </div>
  );
}

export const CONFIRMATION_TONES: Record<ConfirmationStatus['status'], Tone> = {
  awaited: 'waiting',
  overdue: 'bad',
  lapsed: 'neutral',
  confirmed: 'good',
  declined: 'bad',
};

type Look = [tone: Tone, label: string];

export const deliveryLooks = (): Record<TracedEvent['sinks'][number]['state'], Look> => ({
  delivered: ['good', t('Zugestellt', 'Delivered')],
  waiting: ['waiting', t('Wartet', 'Waiting')],
  dead: ['bad', t('Unzustellbar', 'Dead letter')],
  skipped: ['neutral', t('Übersprungen', 'Skipped')],
  'not-sent': ['neutral', t('Nicht gesendet', 'Not sent')],
});

export const flagLooks = (): Record<EventSummary['flags'][number], Look> => ({
  unrouted: ['warning', t('Ohne Route', 'No route')],
  quarantined: ['warning', t('In Quarantäne', 'Quarantined')],
  'condition-failed': ['warning', t('Bedingung fehlerhaft', 'Condition failed')],
});

export function sinkLook({ status, dead, feed, hasProblem }: Sink): Look {
  if (status === 'down') return ['bad', t('Ausgefallen', 'Down')];
  if (status === 'paused') return ['warning', t('Angehalten', 'Paused')];
  if (status === 'removed') return ['warning', t('Entfernt', 'Removed')];
  if (status === 'failing' || feed?.failing) return ['warning', t('Gestört', 'Failing')];
  return dead > 0 || hasProblem ? ['warning', t('Bitte prüfen', 'Attention')] : ['good', t('In Ordnung', 'Healthy')];
}

export function StateBadge({ look: [tone, label] }: { look: Look }) {
  return <Badge tone={tone}>{label}</Badge>;
}

/** Weiche's own events need no route, so they are not flagged as unrouted. */
export function flagsOf({ flags, origin }: EventSummary): Look[] {
  return flags.filter((flag) => flag !== 'unrouted' || origin !== 'gateway').map((flag) => flagLooks()[flag]);
}

/** A type that is not listed is an abbreviation, such as SQS. */
export function kindName(type: string | undefined): string | undefined {
  const names: Record<string, string> = {
    webhook: 'Webhook',
    file: t('Datei', 'File'),
    email: t('E-Mail', 'Email'),
    board: 'Board',
    postgres: 'PostgreSQL',
  };
  return type && (names[type] ?? type.toUpperCase());
}
