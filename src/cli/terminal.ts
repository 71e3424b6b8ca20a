import { createInterface } from 'node:readline/promises';

const CONTROLS = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

const isLayout = (control: string) => control === '\n' || control === '\t';
const escaped = (control: string) =>
  control === '\r' ? '' : `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Escapes control characters, with which text from outside could move the cursor or rewrite the screen. */
export function printable(text: string): string {
  return text.replace(CONTROLS, (control) => (isLayout(control) ? control : escaped(control)));
}

/** As `printable`, and without line breaks, so that text from outside cannot fake a further line of output. */
export function oneRow(text: string): string {
  // Searching is much quicker than replacing nothing, and a table can have a million cells.
  if (text.search(CONTROLS) < 0) return text;
  return text.replace(CONTROLS, (control) => (isLayout(control) ? ' ' : escaped(control)));
}

export function print(text = ''): void {
  console.log(printable(text));
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

export function isInteractive(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

/** Anything but a yes, the end of input included, is a no. */
export async function confirm(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`${printable(question)} [y/N] `).catch(() => ''), closed]);
  terminal.close();
  return /^(y|yes|j|ja)$/i.test(answer.trim());
}
