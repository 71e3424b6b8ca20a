import { CONNECTION_REASONS } from '../../platform/outbound/reason-texts.ts';
import { type Reason, reasonMaker, wordReason } from '../../platform/reason.ts';
import type { Language } from './language.ts';
import { API_REASONS } from './reasons/api.ts';
import { TABLE_REASONS } from './reasons/feed-tables.ts';
import { FEED_REASONS } from './reasons/feeds.ts';
import { HEALTH_REASONS } from './reasons/health.ts';
import { INTAKE_REASONS } from './reasons/intake.ts';
import { REFUSAL_REASONS } from './reasons/refusals.ts';
import { SINK_REASONS } from './reasons/sinks.ts';
import { dayText } from './times.ts';

export const REASON_TEXTS = {
  ...CONNECTION_REASONS,
  ...INTAKE_REASONS,
  ...API_REASONS,
  ...SINK_REASONS,
  ...FEED_REASONS,
  ...TABLE_REASONS,
  ...HEALTH_REASONS,
  ...REFUSAL_REASONS,
};

export type ReasonCode = keyof typeof REASON_TEXTS;

export const coded = reasonMaker<typeof REASON_TEXTS>();

export function reasonText(reason: Reason, language: Language): string {
  return wordReason(
    reason,
    REASON_TEXTS,
    language === 'de' ? { index: 1, day: (date) => dayText(date, 'de') } : { index: 0 },
  );
}

/** For logs, commands, and the English fields of events and API answers. */
export function inEnglish(reason: Reason): string;
export function inEnglish(reason: Reason | undefined): string | undefined;
export function inEnglish(reason: Reason | undefined): string | undefined {
  return reason === undefined ? undefined : reasonText(reason, 'en');
}

/** A reason as events and API answers give it: in English, and with its code for those who word it themselves. */
export function reasonFields(reason: Reason): { reason: string; codedReason: Reason };
export function reasonFields(reason: Reason | undefined): { reason?: string; codedReason?: Reason };
export function reasonFields(reason: Reason | undefined) {
  return reason === undefined ? {} : { reason: inEnglish(reason), codedReason: reason };
}
