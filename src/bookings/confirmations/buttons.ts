import type { Answer, Confirmation } from '../../events/confirmation.ts';
import { answerLabels } from '../../events/wording/confirmation.ts';
import type { Language } from '../../events/wording/language.ts';
import { html, type Markup } from '../../platform/html.ts';

/** The answers that can still be given, for a form on a link's page or a board. Undefined if there are none. */
export function answerButtons(asked: Confirmation, isAppointment: boolean, language: Language): Markup[] | undefined {
  const offered = answerLabels(asked, isAppointment, language).filter(({ kind }) => kind !== asked.answer?.kind);
  if (offered.length === 0 || Date.now() >= asked.until) return undefined;
  return offered.map(({ kind, label }) => {
    const look = (asked.answer || kind === 'declined') && 'secondary';
    return html`<button name="answer" value="${kind}" class="${look}">${label}</button>`;
  });
}

/** Which of the buttons was pressed. */
export function answerIn(form: URLSearchParams | undefined): Answer['kind'] | undefined {
  const value = form?.get('answer');
  return value === 'confirmed' || value === 'declined' ? value : undefined;
}
