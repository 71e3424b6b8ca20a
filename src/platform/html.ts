/** Safe in text and in quoted attributes, of XML too. */
export const escapeHtml = (text: string) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

/** HTML that is not escaped again. Never make one from outside text; use `html`. */
export class Markup {
  constructor(readonly source: string) {}
}

type Value = Markup | string | number | false | undefined | Value[];

function sourceOf(value: Value): string {
  if (value instanceof Markup) return value.source;
  if (Array.isArray(value)) return value.map(sourceOf).join('');
  if (value === false || value === undefined) return '';
  return escapeHtml(String(value));
}

/** A template tag that escapes every value put into it, except those that `html` itself made. */
export function html(fixed: TemplateStringsArray, ...values: Value[]): Markup {
  return new Markup(fixed.map((piece, index) => piece + sourceOf(values[index])).join(''));
}
