import type { Language } from '../../../events/wording/language.ts';
import { html, type Markup } from '../../../platform/html.ts';
import type { Link } from '../../content/circumstances.ts';
import {
  type Fact,
  isKnown,
  type Message,
  type RideRow,
  type RideTable,
  type Section,
  type Tone,
} from '../../content/content.ts';

// Styles are inline, since some mail programs drop style sheets. Dark on light also reads on a printout.
const TONES: Record<Tone, { ink: string; paper: string }> = {
  news: { ink: '#12467f', paper: '#e3eefb' },
  good: { ink: '#17592b', paper: '#e2f4e6' },
  caution: { ink: '#744300', paper: '#fdefd3' },
  bad: { ink: '#9c1418', paper: '#fde5e4' },
  quiet: { ink: '#3d444d', paper: '#ebedf0' },
};
const FONT = 'font-family:-apple-system,Segoe UI,Roboto,Helvetica,Arial,sans-serif';
const FAINT = 'color:#59626d';
const RULE = 'border-top:1px solid #d9dde2';
const PRINT = html`@media print{.sheet{max-width:none!important;padding:0!important}.rides{font-size:10.5pt!important}.rides small{display:inline!important;margin-left:6pt}.rides b{white-space:nowrap}.rides tbody,.rides tr{break-inside:avoid}}`;

function fact({ label, value, stressed }: Fact): Markup {
  const weight = stressed ? 'font-weight:bold;background:#fff6cc' : '';
  return html`<tr style="${RULE}" valign="top"><th scope="row" align="left" width="34%" style="font-weight:normal;padding-left:0;${FAINT}">${label}</th><td style="${weight}">${value}</td></tr>\n`;
}

/** A table, since Outlook gives a link no padding. */
function button({ label, url }: Link, index: number): Markup {
  const { ink } = TONES.news;
  const [text, fill] = index === 0 ? ['#ffffff', ink] : [ink, '#ffffff'];
  return html`<table role="presentation" width="100%" cellpadding="0" style="margin:0 0 12px;border-spacing:0"><tr><td align="center" bgcolor="${fill}" style="border:2px solid ${ink};border-radius:6px;mso-padding-alt:12px"><a href="${url}" style="display:block;padding:12px;font-weight:bold;text-decoration:none;color:${text}">${label}</a></td></tr></table>\n`;
}

/** As a block, it moves to the next line whole. A line may otherwise break inside `--dry-run`. */
function command(text: string): Markup {
  return html`<code style="display:inline-block;font-size:14px;background:#ebedf0">${text}</code>`;
}

function withCommands(step: string): (Markup | string)[] {
  return step.split('`').map((piece, index) => (index % 2 ? command(piece) : piece));
}

function section({ heading, items, steps }: Section): Markup {
  const list = steps ? 'ol' : 'ul';
  const entries = items.map((item) => html`<li style="margin:4px 0">${steps ? withCommands(item) : item}</li>`);
  return html`<h2 style="font-size:16px;margin:20px 0 4px">${heading}</h2><${list} style="margin:0;padding-left:22px">${entries}</${list}>\n`;
}

function rideRow({ clock, stops, detail, mark, seats, wheelchairs }: RideRow): Markup {
  const needs = wheelchairs > 0 && html`<b>♿&nbsp;${wheelchairs}</b>`;
  return html`<tr style="${RULE}" valign="top"><td width="1%" style="overflow-wrap:normal"><b>${clock}</b></td><td>${mark && html`<b style="background:#fff6cc">${mark}:</b> `}${stops} <small style="display:block;${FAINT}">${detail}</small></td><td align="right">${seats}</td><td align="right">${needs}</td></tr>\n`;
}

function rideTable({ columns, trips }: RideTable): Markup {
  const heads = columns.map((column, index) => html`<th align="${index < 2 ? 'left' : 'right'}">${column}</th>`);
  const groups = trips.map(
    ({ heading, sums, rows }) =>
      html`<tbody><tr style="border-top:2px solid #59626d;background:#ebedf0"><td colspan="4"><b>${heading}</b><br>${sums}</td></tr>\n${rows.map(rideRow)}</tbody>`,
  );
  return html`<table class="rides" width="100%" cellpadding="4" style="border-collapse:collapse;font-size:15px"><thead><tr style="font-size:13px;white-space:nowrap;${FAINT}">${heads}</tr></thead>${groups}</table>\n`;
}

export function htmlLayout(message: Message, language: Language): string {
  const { subject, tone, banner, headlines, explanation, sections = [], table, links, footer } = message;
  const notices = [table?.cutNotice ?? [], message.notices ?? []].flat();
  const { ink, paper } = TONES[tone];
  const facts = message.facts?.filter(isKnown) ?? [];
  const [headline, ...sublines] = headlines;
  return html`<!doctype html>
<html lang="${language}"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<title>${subject}</title><style>${PRINT}</style></head>
<body style="margin:0;background:#fff"><div class="sheet" style="max-width:640px;padding:12px;${FONT};font-size:16px;line-height:1.4;color:#1b1f24;overflow-wrap:anywhere">
${notices.map((notice) => html`<p style="margin:0 0 12px;padding:8px 12px;border:2px solid #b97700;background:#fff6cc;font-weight:bold">${notice}</p>\n`)}
<div style="margin:0 0 14px;padding:12px 14px;border-left:6px solid ${ink};background:${paper}">
<h1 style="margin:0;font-size:17px;color:${ink}">${banner}</h1>
${headline && html`<div style="font-size:23px;line-height:1.3;font-weight:bold">${headline}</div>`}
${sublines.map((line) => html`<div style="font-size:19px">${line}</div>`)}
</div>
${explanation && html`<p style="margin:0 0 14px">${explanation}</p>`}
${links.map(button)}
${facts.length > 0 && html`<table width="100%" cellpadding="6" style="border-collapse:collapse;font-size:16px">${facts.map(fact)}</table>`}
${sections.map(section)}${table && rideTable(table)}
<p style="margin:20px 0 0;font-size:12px;${FAINT}">${footer}</p>
</div></body></html>
`.source;
}
