// A board's buttons for confirming. Each form names the states that were drawn with it, so a press never confirms
// what has come in since.

import { hash } from 'node:crypto';
import * as z from 'zod';
import {
  type Answer,
  type Confirmation,
  type ConfirmationStatus,
  isOrder,
  statusAt,
} from '../../events/confirmation.ts';
import { isAppointment } from '../../events/wording/booking.ts';
import { answerLabels, confirmationBadge } from '../../events/wording/confirmation.ts';
import type { Language } from '../../events/wording/language.ts';
import { html, type Markup } from '../../platform/html.ts';
import type { ShownState } from '../confirmations/answers.ts';
import { answerButtons, answerIn } from '../confirmations/buttons.ts';
import type { Entry } from './entries.ts';
import { type BoardView, WORDS } from './words.ts';

/** Enough for the press that confirms several thousand bookings. */
export const MAX_PRESS_BYTES = 1024 * 1024;

const BADGE_LOOKS = { awaited: 'caution', overdue: 'danger', lapsed: '', confirmed: 'good', declined: 'danger' };

const stateField = z.tuple([z.string(), z.string(), z.number()]);

const stateInput = ({ source, id, confirmation }: Entry) =>
  html`<input type="hidden" name="state" value="${JSON.stringify([source, id, confirmation?.sequence])}">`;

/** The id of a booking's place on the page, to which a press leads back. */
export const anchorOf = (source: string, subject: string) => `b${hash('sha1', `${source}:${subject}`).slice(0, 12)}`;

function badgeText(asked: Confirmation, status: ConfirmationStatus['status'], language: Language) {
  if (status === 'confirmed') return answerLabels(asked, false, language)[0]?.label;
  if (isOrder(asked)) return confirmationBadge({ status }, language);
  // "Not confirmed" beside "Canceled" would read as if the ride might still take place.
  return status === 'lapsed' ? undefined : WORDS[language].confirmReceipt;
}

export function answerBadge({ confirmation }: Entry, language: Language): Markup | undefined {
  if (!confirmation) return undefined;
  const { status } = statusAt(Date.now(), confirmation);
  const text = badgeText(confirmation, status, language);
  return text ? html` <span class="badge ${BADGE_LOOKS[status]}">${text}</span>` : undefined;
}

export function answerForm(entry: Entry, { language, canAnswer }: BoardView): Markup | undefined {
  const { confirmation, event } = entry;
  const buttons = canAnswer && confirmation && answerButtons(confirmation, isAppointment(event), language);
  if (!buttons) return undefined;
  const form = html`<form method="post" class="answers">${stateInput(entry)}${buttons}</form>`;
  // Folded away once answered, so that the list shows at a glance what is left to do.
  return confirmation.answer
    ? html`<details class="screen-only"><summary>${WORDS[language].changeAnswer}</summary>${form}</details>`
    : form;
}

/** For the entries that the page shows. It leaves a ride that was declined as it is. */
export function confirmAllForm(shown: Entry[], { language, canAnswer }: BoardView): Markup | undefined {
  const now = Date.now();
  const awaited = shown.filter(({ confirmation: asked }) => asked && !asked.answer && now < asked.until);
  if (!canAnswer || awaited.length < 2) return undefined;
  return html`<form method="post" class="answers">${awaited.map(stateInput)}
<button name="answer" value="confirmed">${WORDS[language].confirmAll(awaited.length)}</button></form>`;
}

/** Undefined for a form that the page does not send. */
export function readPress(
  form: URLSearchParams | undefined,
): { kind: Answer['kind']; states: ShownState[] } | undefined {
  const kind = answerIn(form);
  try {
    const fields = form?.getAll('state').map((text) => stateField.parse(JSON.parse(text))) ?? [];
    const states = fields.map(([source, subject, sequence]) => ({ source, subject, sequence }));
    return kind && states.length > 0 ? { kind, states } : undefined;
  } catch {
    return undefined;
  }
}
