import type { Language } from '../../events/wording/language.ts';
import { counted, joined } from '../../events/wording/values.ts';
import { isKnown, type Message, type RideRow, type Section } from './content.ts';

function section({ heading, items, steps }: Section): string {
  return [`${heading}:`, ...items.map((item, index) => `${steps ? `${index + 1}.` : '-'} ${item}`)].join('\n');
}

function row({ clock, stops, detail, mark, seats, wheelchairs }: RideRow, language: Language): string {
  const needs = wheelchairs > 0 && counted(wheelchairs, 'wheelchairs', language).toUpperCase();
  return `  ${clock} ${mark ? `${mark.toUpperCase()}: ` : ''}${joined(', ', stops, counted(seats, 'seats', language), needs)} (${detail})`;
}

/** No columns and no wrapping: phones show plain text in a proportional font, at their own width. */
export function textLayout(message: Message, language: Language): string {
  const { banner, headlines, notices = [], explanation, facts = [], sections = [], table, links, footer } = message;
  const paragraphs = [
    ...notices.map((notice) => `! ${notice}`),
    [banner, ...headlines].join('\n'),
    explanation,
    ...links.map(({ label, url }) => `${label}:\n${url}`),
    facts
      .filter(isKnown)
      .map(({ label, value }) => `${label}: ${value}`)
      .join('\n'),
    ...sections.map(section),
    ...(table?.trips ?? []).map(({ heading, sums, rows }) =>
      [`${heading}: ${sums}`, ...rows.map((one) => row(one, language))].join('\n'),
    ),
    footer,
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}
