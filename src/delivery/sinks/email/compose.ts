import { hash } from 'node:crypto';
import { domainToASCII } from 'node:url';
import { joined, oneLine } from '../../../events/wording/values.ts';
import type { Content } from '../../content/content.ts';
import { messageFor } from '../../content/for-event.ts';
import { textLayout } from '../../content/plain-text.ts';
import type { Delivery, SinkContext } from '../sink.ts';
import { compileTemplate } from '../template.ts';
import { htmlLayout } from './html-layout.ts';
import type { EmailSettings } from './kind.ts';

export interface Mail {
  messageId: string;
  /** A made-up Message-ID to which all mails of a conversation reply, so they thread in any order of arrival. */
  thread?: string;
  subject: string;
  priority?: 'high';
  text?: string;
  html?: string;
  attachment?: Content['attachment'];
}

export function mailComposer(settings: EmailSettings, context: SinkContext): (delivery: Delivery) => Mail {
  const { language, from } = settings;
  const domain = domainToASCII(from.address.split('@')[1] ?? '') || 'weiche.invalid';
  const idOf = (...parts: string[]) =>
    `<${hash('sha256', JSON.stringify([context.instance, context.name, ...parts])).slice(0, 32)}@${domain}>`;
  const [subjectTemplate, textTemplate, htmlTemplate] = (['subject', 'text', 'html'] as const).map((part) => {
    const source = settings[part];
    return source ? compileTemplate(source, part === 'subject' ? 'header' : part, language) : undefined;
  });

  return ({ event, key, circumstances }) => {
    const message = messageFor(event, language, circumstances);
    // A template that yields nothing leaves that event to the default, so one sink can take alarms too.
    const [subject, text, html] = [subjectTemplate, textTemplate, htmlTemplate].map(
      (template) => template?.(event, circumstances).trim() || undefined,
    );
    // A mail program shows only one of text and HTML. So if either has a template, the default is used for neither.
    const body =
      text || html ? { text, html } : { text: textLayout(message, language), html: htmlLayout(message, language) };
    return {
      messageId: idOf('mail', key),
      thread: message.thread && idOf(...message.thread),
      // Mail programs would decode "=?…?=", and so show words that the payload does not hold.
      subject: joined(
        ' ',
        !subject?.startsWith(message.tags) && message.tags,
        oneLine(subject ?? message.subject),
      ).replaceAll('=?', '= ?'),
      priority: message.isUrgent ? 'high' : undefined,
      ...body,
      attachment: message.attachment,
    };
  };
}
