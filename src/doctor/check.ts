import { UserError } from '../log/user-error.ts';
import { CHECK_THE_WAY } from '../outbound/connection-failure.ts';
import { errorCode } from '../outbound/error-code.ts';
import { withinTime } from '../runtime/time-limit.ts';

export interface Finding {
  /** Only `failed` fails the command. */
  status: 'ok' | 'warning' | 'failed';
  /** What was found; unless it is ok, also how to mend it. Never a secret. */
  detail: string;
}

export interface Check {
  name: string;
  /** What to look at if it runs out of time. */
  ifSilent?: string;
  /** Findings are yielded one by one, so that they outlast a later step that fails or hangs. */
  run(signal: AbortSignal): AsyncIterable<Finding> | Iterable<Finding>;
}

export type Result = { check: string } & Finding;

const finding = (status: Finding['status']) => (detail: string) => ({ status, detail }) satisfies Finding;
export const ok = finding('ok');
export const warning = finding('warning');
export const failed = finding('failed');

export const CHECK_THE_DISK = 'Check the disk or network mount.';

/** Never rejects. The text of an unexpected error is left out, as it may quote a secret. */
export async function runCheck({ name, run, ifSilent = CHECK_THE_WAY }: Check, limitMs: number): Promise<Result[]> {
  const findings: Finding[] = [];
  const giveUp = new AbortController();
  async function collect() {
    try {
      for await (const each of run(giveUp.signal)) findings.push(each);
    } catch (error) {
      findings.push(failed(error instanceof UserError ? error.message : `The check broke off (${errorCode(error)}).`));
    }
  }
  await withinTime(limitMs, collect()).catch(() =>
    findings.push(failed(`No answer within ${limitMs / 1000} s. ${ifSilent}`)),
  );
  const results = findings.map((each) => ({ check: name, ...each }));
  giveUp.abort();
  return results;
}
