// The mails' wording in the forms that push and chat services take. Each uses only fields that are not read as markup,
// so a stop's name cannot become a link or a mention.

import type { RichTextBlock, RichTextElement } from '@slack/types';
import type { Language } from '../../../events/wording/language.ts';
import { type Message, summaryOf } from '../../content/content.ts';
import { asText, fitInto, type Line } from '../../content/plain-text.ts';
import { eventJson } from '../sink.ts';

export interface Formatted {
  body: string;
  /** By their names in lower case. A configured header of the same name wins. */
  headers?: Record<string, string>;
  /** Where the body does not hold it. For previews. */
  title?: string;
}

/** From 4,096 bytes, ntfy makes the text a file. Firebase, which wakes phones for it, takes 4,000 with the title. */
const MAX_NTFY_BYTES = 3000;
/** Slack documents no limit for rich text. It is reported to refuse blocks of about 12,000 characters. */
const MAX_SLACK_BYTES = 10_000;
/** Teams takes 28 KB, and may count them in UTF-16. */
const MAX_TEAMS_BYTES = 13_000;

/** RFC 2047. ntfy decodes that form in any header, so text that merely looks like it must be encoded as well. */
const encodedWord = (text: string) => `=?UTF-8?B?${Buffer.from(text).toString('base64')}?=`;

function ntfy(message: Message, language: Language): Formatted {
  const actions = message.links.map(({ label, url }) => ({ action: 'view', label, url }));
  const title = summaryOf(message);
  return {
    title,
    body: fitInto(MAX_NTFY_BYTES, message, language, asText),
    headers: {
      'x-title': encodedWord(title),
      ...(message.isUrgent && { 'x-priority': 'urgent' }),
      ...(actions.length > 0 && { 'x-actions': encodedWord(JSON.stringify(actions)) }),
    },
  };
}

const escapeSlack = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

function slack(message: Message, language: Language): Formatted {
  // A button would show a warning when pressed, unless the Slack app has an address that Slack can report the press to.
  const links = message.links.flatMap(({ label, url }): RichTextElement[] => [
    { type: 'text', text: '\n\n' },
    { type: 'link', text: label, url, style: { bold: true } },
  ]);
  const write = (lines: Line[]) => {
    const texts = lines.map(
      ({ text, startsParagraph, isStrong }, index): RichTextElement => ({
        type: 'text',
        text: (index === 0 ? '' : startsParagraph ? '\n\n' : '\n') + text,
        ...(isStrong && { style: { bold: true } }),
      }),
    );
    const block: RichTextBlock = {
      type: 'rich_text',
      elements: [{ type: 'rich_text_section', elements: [...texts, ...links] }],
    };
    // A phone's notification shows `text` alone.
    const text = escapeSlack(summaryOf(message));
    return eventJson({ text, mrkdwn: false, unfurl_links: false, unfurl_media: false, blocks: [block] });
  };
  return { body: fitInto(MAX_SLACK_BYTES, message, language, write) };
}

/** Unlike a TextBlock, a TextRun knows no Markdown. It does replace `{{DATE(…)}}` and `{{TIME(…)}}`. */
function teamsLine({ text, startsParagraph, isStrong }: Line) {
  const run = { type: 'TextRun', text: text.replace(/\{(?=\{)/g, '{ '), weight: isStrong ? 'Bolder' : undefined };
  return { type: 'RichTextBlock', spacing: startsParagraph ? undefined : 'None', inlines: [run] };
}

function teams(message: Message, language: Language): Formatted {
  const actions = message.links.map(({ label, url }) => ({ type: 'Action.OpenUrl', title: label, url }));
  const write = (lines: Line[]) => {
    const content = { type: 'AdaptiveCard', version: '1.4', body: lines.map(teamsLine), actions };
    const attachment = { contentType: 'application/vnd.microsoft.card.adaptive', contentUrl: null, content };
    return eventJson({ type: 'message', attachments: [attachment] });
  };
  return { body: fitInto(MAX_TEAMS_BYTES, message, language, write) };
}

export const FORMATS = { ntfy, slack, teams };
