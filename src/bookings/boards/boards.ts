import type { Context } from 'koa';
import { isBoard } from '../../delivery/sinks/board.ts';
import { PAGE_MESSAGES } from '../../events/wording/confirmation.ts';
import type { Language } from '../../events/wording/language.ts';
import { instantText } from '../../events/wording/times.ts';
import { html } from '../../platform/html.ts';
import { Digest } from '../../platform/log.ts';
import { Throttle } from '../../platform/throttle.ts';
import { MINUTE_MS } from '../../platform/time-units.ts';
import { logFailure } from '../../store/redis/failures.ts';
import { type AnswerDependencies, recordAnswers } from '../confirmations/answers.ts';
import {
  browserLanguage,
  keepPrivate,
  messagePage,
  readForm,
  redirectAfterPress,
  sendPage,
  sendText,
} from '../pages/frame.ts';
import { anchorOf, MAX_PRESS_BYTES, readPress } from './answers.ts';
import { Board, type BoardDependencies, type Format } from './board.ts';
import { boardPage, REFRESH_SECONDS, TIME_HEADER } from './page.ts';
import { WORDS } from './words.ts';

const ADDRESS = /^\/boards\/(?<name>[\w-]+)\/(?<token>[\w-]+)(?:\.(?<file>ics|csv)|\/)?$/;
const MEDIA_TYPES = { ics: 'text/calendar', csv: 'text/csv' };

type Dependencies = BoardDependencies & AnswerDependencies & { settings: { sinks: Record<string, { type: string }> } };

function message(language: Language, kind: 'unknown' | 'readOnly' | 'throttled' | 'unavailable') {
  const [title, text] = WORDS[language][kind];
  return messagePage(language, title, text);
}

function stamp(context: Context, language: Language): string {
  const time = instantText(new Date().toISOString(), language);
  context.set(TIME_HEADER, time);
  return time;
}

/** Answers for `/boards/<sink>/<token>`, and for that with `.ics` or `.csv`. Nothing of the address may be logged. */
export class Boards {
  readonly #boards = new Map<string, Board>();
  readonly #throttle = new Throttle();
  readonly #wrongTokens: Digest<{ address: string; sink?: string }>;

  constructor(private readonly deps: Dependencies) {
    for (const [name, sink] of Object.entries(deps.settings.sinks)) {
      if (isBoard(sink)) this.#boards.set(name, new Board(name, sink, deps));
    }
    this.#wrongTokens = new Digest(MINUTE_MS, (from, count) => deps.log.warn({ ...from, count }, 'wrong board token'));
  }

  async serve(context: Context): Promise<void> {
    const { name = '', token = '', file } = ADDRESS.exec(context.path)?.groups ?? {};
    const board = this.#boards.get(name);
    // Every token is too long to be guessed, so the right one passes even from an address that is throttled.
    // Otherwise a guesser behind the same proxy could lock the operator out.
    const access = board?.accessOf(token);
    if (!board || !access) return this.#refuse(context, board);
    const canAnswer = access === 'token' && !file;
    if (context.method === 'POST') {
      if (!canAnswer) return sendPage(context, message(board.settings.language, 'readOnly'), 403);
      return this.#press(context, board, context.path.endsWith('/') ? './' : token);
    }
    try {
      await this.#send(context, board, (file as Format | undefined) ?? 'html', token, canAnswer);
    } catch (error) {
      // Never an empty list: it would read as a day without rides, and would empty a calendar.
      logFailure(this.deps.log, 'a board could not be read', error);
      context.set('Retry-After', String(REFRESH_SECONDS));
      const script = `setTimeout(() => location.reload(), ${REFRESH_SECONDS * 1000})`;
      const page = message(board.settings.language, 'unavailable');
      await sendPage(context, { ...page, script, reloadSeconds: REFRESH_SECONDS }, 503);
    }
  }

  async #send(context: Context, board: Board, format: Format, token: string, canAnswer: boolean): Promise<void> {
    const { language } = board.settings;
    const { text, etag } = await board.render(format, canAnswer);
    const time = stamp(context, language);
    context.etag = etag;
    // Koa's `fresh` would never hold: fetch adds `Cache-Control: no-cache` to a conditional request.
    if (context.get('If-None-Match') === etag) {
      keepPrivate(context);
      context.status = 304;
    } else if (format === 'html') {
      const csvUrl = `${context.path.endsWith('/') ? '..' : '.'}/${token}.csv`;
      await sendPage(context, boardPage({ title: board.title, language }, { list: text, etag, time, csvUrl }));
    } else {
      // Without a name of its own, a download would be named after the token.
      context.attachment(`${board.name}.${format}`);
      await sendText(context, MEDIA_TYPES[format], text);
    }
  }

  /** Only a press that has counted in full leads straight back to the list. */
  async #press(context: Context, { name, settings: { language } }: Board, listUrl: string): Promise<void> {
    const fail = (status: number, [title, text]: readonly [string, string], ids: string[] = []) => {
      const body = html`<main><h1>${title}</h1><p class="notice">${text} ${ids.join(', ')}</p>
<p><a href="${listUrl}">${WORDS[language].back}</a></p></main>`;
      return sendPage(context, { language, title, body }, status);
    };
    const press = readPress(await readForm(context, MAX_PRESS_BYTES));
    if (!press) return fail(400, PAGE_MESSAGES[language].notSaved);
    try {
      const refused = await recordAnswers(this.deps, press.states, { kind: press.kind, via: name });
      if (refused.length > 0)
        return await fail(
          409,
          WORDS[language].notTaken,
          refused.map(({ subject }) => subject),
        );
    } catch (error) {
      logFailure(this.deps.log, 'a press on a board could not be stored', error);
      return fail(503, PAGE_MESSAGES[language].unavailable);
    }
    const [only, ...others] = press.states;
    redirectAfterPress(context, `${listUrl}#${only && others.length === 0 ? anchorOf(only.source, only.subject) : ''}`);
  }

  /** A wrong token gets the same answer as a board that does not exist. */
  async #refuse(context: Context, board: Board | undefined): Promise<void> {
    const language = browserLanguage(context);
    stamp(context, language);
    this.#wrongTokens.note(board?.name ?? '', { address: context.ip, sink: board?.name });
    const wait = this.#throttle.secondsToWait(context.ip);
    if (wait > 0) context.set('Retry-After', String(wait));
    else this.#throttle.noteFailure(context.ip);
    await sendPage(context, message(language, wait > 0 ? 'throttled' : 'unknown'), wait > 0 ? 429 : 404);
  }
}
