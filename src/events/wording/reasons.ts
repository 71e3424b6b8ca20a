import { CONNECTION_REASONS } from '../../platform/outbound/reason-texts.ts';
import { type Reason, reasonMaker, wordReason } from '../../platform/reason.ts';
import type { Language } from './language.ts';
import { REASONS } from './reason-texts.ts';
import { API_REASONS } from './reasons/api.ts';
import { TABLE_REASONS } from './reasons/feed-tables.ts';
import { FEED_REASONS } from './reasons/feeds.ts';
import { HEALTH_REASONS } from './reasons/health.ts';
import { INTAKE_REASONS } from './reasons/intake.ts';
import { SINK_REASONS } from './reasons/sinks.ts';
import { dayText } from './times.ts';

const TEXTS = {
  ...CONNECTION_REASONS,
  ...INTAKE_REASONS,
  ...API_REASONS,
  ...SINK_REASONS,
  ...FEED_REASONS,
  ...TABLE_REASONS,
  ...HEALTH_REASONS,
};

export type ReasonCode = keyof typeof TEXTS;

export const coded = reasonMaker<typeof TEXTS>();

export function reasonText(reason: Reason, language: Language): string {
  if (typeof reason === 'string') return sentenceText(reason, language);
  return wordReason(reason, TEXTS, language === 'de' ? { index: 1, day: (date) => dayText(date, 'de') } : { index: 0 });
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

export interface Cause {
  code: keyof typeof REASONS;
  params: Record<string, string>;
}

const PARAMETER = /\{(\w+)\}/g;
/** Longer texts are not matched, which bounds the work that a pattern with several parameters can cause. */
const MAX_LENGTH = 600;

/** Any reason may end on error codes in brackets, which become the parameter `codes`. */
const PATTERNS = Object.entries(REASONS).map(([code, [english]]) => {
  const source = english.replace(/[.*+?^$()|[\]\\]/g, '\\$&').replace(PARAMETER, '(?<$1>.+?)');
  return { code: code as Cause['code'], pattern: new RegExp(`^${source}(?: \\((?<codes>[^()]+)\\))?$`) };
});

export function causeOf(reason: string | undefined): Cause | undefined {
  if (reason === undefined || reason.length > MAX_LENGTH) return undefined;
  for (const { code, pattern } of PATTERNS) {
    const match = pattern.exec(reason);
    if (match)
      return { code, params: Object.fromEntries(Object.entries(match.groups ?? {}).filter(([, value]) => value)) };
  }
  return undefined;
}

/** The English text of a cause, which `causeOf` reads back. */
export function reasonFor(code: Cause['code'], params: Cause['params'] = {}): string {
  return REASONS[code][0].replace(PARAMETER, (_, name) => params[name] ?? '');
}

/** A parameter named `reason` is a reason itself, and one named `date` a day. */
function sentenceText(reason: string, language: Language): string {
  const cause = language === 'de' ? causeOf(reason) : undefined;
  if (!cause) return reason;
  const german = REASONS[cause.code][1] + (cause.params.codes ? ' ({codes})' : '');
  return german.replace(PARAMETER, (_, name) => {
    const value = cause.params[name] ?? '';
    if (name === 'date') return dayText(value, language) ?? value;
    return name === 'reason' ? sentenceText(value, language) : value;
  });
}
