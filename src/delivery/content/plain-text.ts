import type { Language } from '../../events/wording/language.ts';
import { counted, joined, numberText } from '../../events/wording/values.ts';
import { isKnown, type Message, type RideRow } from './content.ts';

/** No service takes more than this, so longer texts need not be tried. */
const MAX_SHORTENED_LINES = 200;

const WORDS = {
  de: {
    cut: 'Gekürzt: Diese Nachricht zeigt nur ihren Anfang.',
    cutList: (shown: string, all: string) => `Gekürzt: Hier stehen nur ${shown} von ${all}.`,
  },
  en: {
    cut: 'Shortened: This message shows only its beginning.',
    cutList: (shown: string, all: string) => `Shortened: It shows only ${shown} of ${all}.`,
  },
};

export interface Line {
  text: string;
  startsParagraph?: boolean;
  /** Bold, where the layout has that. */
  isStrong?: boolean;
  /** It is one booking of a ride list. */
  isRow?: boolean;
}

const paragraph = (lines: Line[]) => lines.map((line, index) => ({ ...line, startsParagraph: index === 0 }));
const strong = (text: string): Line => ({ text, isStrong: true });
const noticeLines = (notice: string) => paragraph([strong(`! ${notice}`)]);

function rowLine({ clock, stops, detail, mark, seats, wheelchairs }: RideRow, language: Language): Line {
  const needs = wheelchairs > 0 && counted(wheelchairs, 'wheelchairs', language).toUpperCase();
  const what = joined(', ', stops, counted(seats, 'seats', language), needs);
  return { text: `  ${clock} ${mark ? `${mark.toUpperCase()}: ` : ''}${what} (${detail})`, isRow: true };
}

function headLines({ notices = [], banner, headlines, explanation }: Message): Line[] {
  return [
    ...notices.flatMap(noticeLines),
    ...paragraph([banner, ...headlines].map(strong)),
    ...paragraph(explanation ? [{ text: explanation }] : []),
  ];
}

function detailLines({ facts = [], sections = [], table }: Message, language: Language): Line[] {
  return [
    facts.filter(isKnown).map(({ label, value, stressed }) => ({ text: `${label}: ${value}`, isStrong: stressed })),
    ...sections.map(({ heading, items, steps }) => [
      strong(`${heading}:`),
      ...items.map((item, index) => ({ text: `${steps ? `${index + 1}.` : '-'} ${item}` })),
    ]),
    ...(table?.trips ?? []).map(({ heading, sums, rows }) => [
      strong(`${heading}: ${sums}`),
      ...rows.map((row) => rowLine(row, language)),
    ]),
  ].flatMap(paragraph);
}

/** No columns and no wrapping: phones show plain text in a proportional font, at their own width. */
export function asText(lines: Line[]): string {
  return lines.map(({ text, startsParagraph }, index) => (startsParagraph && index ? `\n${text}` : text)).join('\n');
}

/** The text of a mail. */
export function textLayout(message: Message, language: Language): string {
  const { links, table, footer } = message;
  return `${asText([
    ...(table?.cutNotice ? noticeLines(table.cutNotice) : []),
    ...headLines(message),
    ...links.flatMap(({ label, url }) => paragraph([{ text: `${label}:` }, { text: url }])),
    ...detailLines(message, language),
    ...paragraph([{ text: footer }]),
  ])}\n`;
}

/**
 * What `write` makes of as many of the message's lines as fit into `maxBytes`. If any are left out, the first line says
 * so. Links are not among the lines, since each service has its own form for them.
 */
export function fitInto(maxBytes: number, message: Message, language: Language, write: (lines: Line[]) => string) {
  const words = WORDS[language];
  const all = [...headLines(message), ...detailLines(message, language)];
  const cutNotice = (lines: Line[]) => {
    if (!message.table) return words.cut;
    const shown = numberText(lines.filter(({ isRow }) => isRow).length, language);
    return words.cutList(shown, counted(message.table.bookings, 'bookings', language));
  };
  for (let count = Math.min(all.length, MAX_SHORTENED_LINES); ; count = Math.floor(count * 0.95)) {
    const lines = all.slice(0, count);
    if (count < all.length) lines.unshift(...noticeLines(cutNotice(lines)));
    const written = write([...lines, ...paragraph([{ text: message.footer }])]);
    if (count === 0 || Buffer.byteLength(written) <= maxBytes) return written;
  }
}
