// The page behind a link. Opening it changes nothing; its form posts to the same address.

import type { Context } from 'koa';
import { isKnown } from '../../delivery/content/content.ts';
import { messageFor } from '../../delivery/content/for-event.ts';
import { type Booking, newestOf, orderingKeyOf } from '../../events/booking.ts';
import { type Confirmation, isOrder } from '../../events/confirmation.ts';
import type { WeicheEvent } from '../../events/event.ts';
import { isAppointment } from '../../events/wording/booking.ts';
import { CHANGE_ANSWER, ownStatusText, PAGE_MESSAGES, type PageMessage } from '../../events/wording/confirmation.ts';
import type { Language } from '../../events/wording/language.ts';
import { html } from '../../platform/html.ts';
import { confirmationAt, operatorConfirmingAt } from '../../routing/confirmations.ts';
import { operatorOf } from '../../routing/holders.ts';
import type { Rules } from '../../routing/rules.ts';
import { NO_BOOKING, readBookings } from '../../store/bookings/stored-booking.ts';
import { readEvents } from '../../store/events/stored-event.ts';
import { logFailure } from '../../store/redis/failures.ts';
import type { Store } from '../../store/store.ts';
import { configuredCircumstances } from '../circumstances.ts';
import { browserLanguage, messagePage, type Page, readForm, redirectAfterPress, sendPage } from '../pages/frame.ts';
import { type AnswerDependencies, recordAnswer } from './answers.ts';
import { answerButtons, answerIn } from './buttons.ts';
import { type LinkTarget, readToken } from './links.ts';

const MAX_FORM_BYTES = 1024;

interface PageDependencies extends AnswerDependencies {
  store: Store;
  settings: {
    sources: Readonly<Record<string, { type: string }>>;
    sinks: Readonly<Record<string, { type: string; language?: Language }>>;
  };
}

function sendMessage(context: Context, status: number, message: PageMessage, language: Language, subject?: string) {
  const [title, text] = PAGE_MESSAGES[language][message];
  return sendPage(context, messagePage(language, title, subject ? `${subject}: ${text}` : text), status);
}

/** It says nothing of the booking's present data, which may be another operator's by now. */
function whyOutdated({ source, sink }: LinkTarget, booking: Booking, rules: Rules): PageMessage {
  const operator = operatorConfirmingAt(sink, rules);
  const state = newestOf(booking)?.state;
  if (!operator || !state) return 'expired';
  if (operatorOf(booking, source, rules) !== operator.name) return 'handedOver';
  if (state === 'canceled') return 'canceled';
  return state === 'open' ? 'changed' : 'expired';
}

/** The ride is worded as in the mail, from the stored event, which has no personal data. */
function confirmationPage(
  asked: Confirmation,
  event: WeicheEvent | undefined,
  subject: string,
  language: Language,
  { sources }: PageDependencies['settings'],
): Page {
  const message = event && messageFor(event, language, configuredCircumstances(sources, event));
  const title = message?.banner ?? subject;
  const buttons = answerButtons(asked, event !== undefined && isAppointment(event), language);
  const body = html`<main><h1>${title}</h1>
${message?.headlines.map((line) => html`<p class="headline">${line}</p>`)}
${message?.notices?.map((notice) => html`<p class="notice">${notice}</p>`)}
<dl class="card facts">${message?.facts
    ?.filter(isKnown)
    .map(
      ({ label, value, stressed }) =>
        html`<dt>${label}</dt><dd>${stressed ? html`<strong>${value}</strong>` : value}</dd>`,
    )}</dl>
<p class="notice ${asked.answer?.kind}"><strong>${ownStatusText(asked, Date.now(), language)}</strong></p>
${buttons && asked.answer && html`<p class="muted">${CHANGE_ANSWER[language]}</p>`}
${buttons && html`<form method="post" class="answers">${buttons}</form>`}</main>`;
  return { language, title, body };
}

async function serve(dependencies: PageDependencies, context: Context, token: string): Promise<void> {
  const { store, rules, settings } = dependencies;
  const target = await readToken(store, token);
  if (!target) return sendMessage(context, 404, 'invalid', browserLanguage(context));
  const { source, subject, sequence, sink } = target;
  const language = settings.sinks[sink]?.language ?? 'de';

  const isPress = context.method === 'POST';
  if (isPress) {
    const kind = answerIn(await readForm(context, MAX_FORM_BYTES));
    if (!kind) return sendMessage(context, 400, 'notSaved', language);
    if (await recordAnswer(dependencies, target, { kind, via: sink })) return redirectAfterPress(context, token);
  }

  const [booking = NO_BOOKING] = await readBookings(store, [orderingKeyOf(source, subject)]);
  const asked = confirmationAt(sink, booking, rules);
  if (asked?.sequence !== sequence)
    return sendMessage(context, 410, whyOutdated(target, booking, rules), language, subject);
  // Only a booking's newest event outlives the retention.
  const ids = [asked.eventId, (isOrder(asked) && newestOf(booking)?.id) || []].flat();
  const event = (await readEvents(store, ids)).find(Boolean)?.event;
  await sendPage(context, confirmationPage(asked, event, subject, language, settings), isPress ? 409 : 200);
}

/** Answers for `/confirm/<token>`. */
export async function serveConfirmation(dependencies: PageDependencies, context: Context, token: string) {
  try {
    await serve(dependencies, context, token);
  } catch (error) {
    logFailure(dependencies.log, 'a confirmation page could not be served', error);
    await sendMessage(context, 503, 'unavailable', browserLanguage(context));
  }
}
