import * as z from 'zod';
import { mailboxes } from '../../delivery/sinks/email/addresses.ts';
import { httpUrl, name } from '../../platform/config-values.ts';

export const OPERATOR_EXAMPLE = 'taxi-mueller dispo@taxi.example mode=TAXI line=R7,R8';

export interface OperatorAnswer {
  /** Also that of its sink. */
  name: string;
  address: string;
  kind: 'email' | 'sqs' | 'http';
  /** It drives the rides of these transport modes, and those of these lines. With neither, it drives the rest. */
  modes: string[];
  lines: string[];
}

function kindOf(address: string): OperatorAnswer['kind'] | undefined {
  if (httpUrl.safeParse(address).success) return /^https:\/\/sqs[.-]/i.test(address) ? 'sqs' : 'http';
  return mailboxes.safeParse(address).success ? 'email' : undefined;
}

/** `NAME ADDRESS [mode=…] [line=…]`. A value may hold spaces, as in `line=R 7`. */
export const operatorAnswer = z.string().transform((text, context): OperatorAnswer => {
  const [head = '', ...rules] = text.trim().split(/\s+(?=(?:mode|line)s?=)/i);
  const [given = '', address = '', ...rest] = head.replace(/\s*,\s*/g, ',').split(/\s+/);
  const valuesOf = (key: string) =>
    rules
      .filter((rule) => rule.toLowerCase().startsWith(key))
      .flatMap((rule) => rule.slice(rule.indexOf('=') + 1).split(','))
      .map((value) => value.trim());
  const [modes, lines, kind] = [valuesOf('mode').map((mode) => mode.toUpperCase()), valuesOf('line'), kindOf(address)];
  const nameIssue = name.safeParse(given).error?.issues[0]?.message;
  if (kind && !nameIssue && rest.length === 0 && ![...modes, ...lines].includes('')) {
    return { name: given, address, kind, modes, lines };
  }
  context.addIssue(
    nameIssue ?? `expected a name, a mail address or URL, and what it drives, such as "${OPERATOR_EXAMPLE}"`,
  );
  return z.NEVER;
});

/** In the order in which they are asked: the one that drives the rest comes last. */
export function operatorsOf(texts: readonly string[] = []): OperatorAnswer[] {
  const all = texts.flatMap((text) => operatorAnswer.safeParse(text).data ?? []);
  return [...all.filter((operator) => conditionOf(operator)), ...all.filter((operator) => !conditionOf(operator))];
}

export function conditionOf({ modes, lines }: OperatorAnswer): string {
  const oneOf = (field: string, values: string[]) =>
    values.length > 0 ? `${field} in [${values.map((value) => JSON.stringify(value)).join(', ')}]` : [];
  return [oneOf('data.transportMode', modes), oneOf('ride.line', lines)].flat().join(' || ');
}

/** The variables for an operator's HTTP endpoint. */
export function endpointVariables(operator: OperatorAnswer): { url: string; secret: string } {
  const prefix = `OPERATOR_${operator.name.toUpperCase().replaceAll('-', '_')}`;
  return { url: `${prefix}_URL`, secret: `${prefix}_SECRET` };
}
