import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'dotenv';
import type { Variables } from '../../gateway/config/environment.ts';
import { TRIAL_SECRET_PREFIX } from '../../platform/config-values.ts';
import { UserError } from '../../platform/errors.ts';
import { type Answers, serversOf, smtpServer, sourceOf } from './answers.ts';
import { endpointVariables, operatorsOf } from './operators.ts';

const newEndpointSecret = () => `whsec_${randomBytes(32).toString('base64')}`;

/** The variables that the new configuration uses. An answer wins over `known`: the environment and an earlier .env. */
export function variablesFor(answers: Answers, known: Variables): Record<string, string> {
  const variables: Record<string, string> = {};
  const set = (name: string, answer: string | undefined, otherwise?: () => string) => {
    const value = answer ?? (known[name]?.trim() || otherwise?.());
    if (value) variables[name] = value;
  };
  const missing = (message: string) => () => {
    throw new UserError(message, 2);
  };
  const { secretVariable, apiKeyVariable } = sourceOf(answers);
  set(secretVariable, answers.secret, () => TRIAL_SECRET_PREFIX + randomBytes(24).toString('hex'));
  if (answers.redis) set('REDIS_URL', answers.redis);
  if (answers.apiUrl) {
    set(apiKeyVariable, answers.apiKey, missing(`--api-url needs --api-key, or the variable ${apiKeyVariable}`));
  }
  for (const { kind, variable } of serversOf(answers)) set(variable, answers[kind]);
  if (answers.http) {
    // An endpoint's path is often its password.
    set('ENDPOINT_URL', answers.http);
    set('ENDPOINT_SECRET', undefined, newEndpointSecret);
  }
  for (const operator of operatorsOf(answers.operator).filter(({ kind }) => kind === 'http')) {
    set(endpointVariables(operator).url, operator.address);
    set(endpointVariables(operator).secret, undefined, newEndpointSecret);
  }
  const server = answers.smtp ? smtpServer.parse(answers.smtp) : undefined;
  if (answers.smtpUser ?? server?.user) {
    const password = answers.smtpPassword ?? server?.password;
    set('SMTP_PASSWORD', password, missing('--smtp-user needs --smtp-password, or the variable SMTP_PASSWORD'));
  }
  return variables;
}

/**
 * A .env has no escapes. So each kind of quote is tried until the value parses back unchanged, even with quotes on a
 * later line.
 */
function assignment(name: string, value: string): string {
  if (/^[\w./:@+=-]*$/.test(value)) return `${name}=${value}`;
  const fits = (quote: string) => {
    const read = parse(`${name}=${quote}${value}${quote}\n_NEXT=${quote}\n`);
    return read[name] === value && isDeepStrictEqual(Object.keys(read), [name, '_NEXT']);
  };
  const quote = ["'", '"', '`'].find((each) => !value.includes(each) && fits(each));
  if (quote) return `${name}=${quote}${value}${quote}`;
  if (!/^['"`]|#/.test(value) && fits('')) return `${name}=${value}`;
  throw new UserError(
    `The value for ${name} cannot be quoted in a .env. Give a stand-in now; then put the value into a file, and write \${file:PATH} in place of \${${name}}.`,
    2,
  );
}

export function dotenvText(variables: Variables): string {
  const lines = Object.entries(variables).flatMap(([name, value = '']) => [
    ...(value.startsWith(TRIAL_SECRET_PREFIX) ? ['# A trial secret. Replace it with the one the sender shows.'] : []),
    assignment(name, value),
  ]);
  return ["# Weiche's secrets. Keep this file private, and out of version control.", ...lines, ''].join('\n');
}
