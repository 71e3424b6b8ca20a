/** For all pages on the public listener. Nothing is told by colour alone, so a page reads as well in black and white. */
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --surface: #fff; --line: #d5dbe2; --text: #17212b; --muted: #505c69;
  --accent: #145c8f; --caution: #8a4600; --caution-wash: #fff3dc; --danger: #b3261e; --good: #17592b;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #0f141a; --surface: #171e26; --line: #364352; --text: #e7ecf1; --muted: #a9b6c4;
    --accent: #80bdf0; --caution: #f5c26b; --caution-wash: #33280f; --danger: #ff9d94; --good: #8fd6a2;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 46rem; margin: 0 auto; padding: 1rem 0.75rem 2rem; background: var(--page); color: var(--text);
  font: 1rem/1.4 system-ui, sans-serif; overflow-wrap: anywhere;
}
h1, h2, h3, p, ul { margin: 0; padding: 0; }
h1 { font-size: 1.4rem; }
h2 { margin: 1.5rem 0 0.5rem; font-size: 1.15rem; }
h3 { font-size: 1rem; }
a { color: var(--accent); }
button {
  min-height: 2.75rem; padding: 0.4rem 1rem; border: 2px solid var(--accent); border-radius: 0.5rem;
  background: var(--accent); color: var(--surface); font: inherit; font-weight: 600; cursor: pointer;
}
button.secondary { background: none; color: var(--accent); }
.muted { color: var(--muted); font-size: 0.875rem; }
.notice { margin: 0.75rem 0; padding: 0.6rem 0.75rem; border: 2px solid var(--caution); border-radius: 0.5rem; background: var(--caution-wash); }
.notice.pinned { position: sticky; top: 0.5rem; }
footer { margin-top: 1.5rem; }
.card { margin-top: 0.6rem; border: 1px solid var(--line); border-radius: 0.5rem; background: var(--surface); overflow: hidden; }
.badge { display: inline-block; margin-top: 0.2rem; padding: 0 0.45rem; border: 2px solid; border-radius: 0.3rem; font-size: 0.875rem; font-weight: 700; }
.badge.wheelchair { border-color: var(--accent); background: var(--accent); color: var(--surface); }
.badge.caution { color: var(--caution); }
.badge.danger { color: var(--danger); }
.badge.good { color: var(--good); }

.notice.confirmed { border-color: var(--good); background: none; color: var(--good); }
.notice.declined { border-color: var(--danger); background: none; color: var(--danger); }
.headline { margin-top: 0.2rem; font-size: 1.15rem; font-weight: 600; }
.facts { display: grid; grid-template-columns: auto 1fr; gap: 0.3rem 0.75rem; padding: 0.6rem 0.75rem; }
.facts dt { color: var(--muted); overflow-wrap: normal; }
.facts dd { margin: 0; }
.answers { display: flex; flex-wrap: wrap; gap: 0.6rem; margin: 0.5rem 0; }
.answers button { flex: auto; padding-inline: 0.5rem; }
.booking[id] { scroll-margin-top: 30vh; }
.booking > .answers, .booking > details { grid-column: 1 / -1; margin: 0; }
summary { padding: 0.2rem 0; color: var(--accent); font-size: 0.875rem; cursor: pointer; }

.trip { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0 0.75rem; padding: 0.45rem 0.75rem; border-bottom: 1px solid var(--line); }
.booking { display: grid; grid-template-columns: 3.6rem 1fr; gap: 0.5rem; padding: 0.5rem 0.75rem; }
.booking + .booking { border-top: 1px solid var(--line); }
.booking.urgent { background: var(--caution-wash); }
.booking s { color: var(--muted); }
.customer { display: inline-block; margin-right: 0.4rem; }
s .customer { text-decoration: inherit; }
.clock { font-weight: 700; font-variant-numeric: tabular-nums; overflow-wrap: normal; }

/* Margin boxes take the place of the browser's own header and footer, which would print the address with its token. */
@page {
  margin: 15mm;
  @top-center { content: ""; }
  @bottom-center { content: counter(page) " / " counter(pages); font: 9pt system-ui, sans-serif; }
}
@media print {
  :root { color-scheme: light; --page: #fff; --line: #777; font-size: 10pt; }
  body { max-width: none; padding: 0; }
  .answers, .screen-only { display: none; }
  h2, .trip { break-after: avoid; }
  .card { overflow: visible; }
  .booking.urgent { background: none; }
  .booking { grid-template-columns: 7.5rem 1fr; padding-block: 0.25rem; break-inside: avoid; }
  .booking > div { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 0.75rem; }
  .badge.wheelchair { background: none; color: var(--accent); }
}`;
