import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { joined } from '../../../../events/wording/values.ts';
import type { ReplayReport } from '../../../operations/replay.ts';
import { Loaded } from '../components/loaded.tsx';
import { bookings } from '../components/operators.ts';
import { Notice } from '../components/status.tsx';
import type { Message } from '../shell/toast.tsx';
import { deliveries, number, t } from '../state/language.ts';
import type { RequestFailed } from '../state/request.ts';
import { useQuery } from '../state/use-query.ts';
import { Dialog } from './dialog.tsx';

/** For the result of a confirmed preview. */
export function outdatedText(outdated = 0): string | false {
  return (
    outdated > 0 &&
    t(
      `Seit der Vorschau geändert oder erledigt, daher ausgelassen: ${number(outdated)}.`,
      `Left out, as changed or dealt with since the preview: ${number(outdated)}.`,
    )
  );
}

/** For a dry run that came without a `preview`. */
export function TooManyNotice() {
  return (
    <Notice tone="warning">
      {t(
        'Das ist zu viel für einen Schritt. Wählen Sie weniger, oder nehmen Sie die Kommandozeile.',
        'That is too much for one step. Choose less, or use the command line.',
      )}
    </Notice>
  );
}

function outcomeText({ dryRun, queued, skipped, dismissed, recovered = 0, outdated }: ReplayReport): string {
  const is = (count: number) => {
    if (dryRun) return `${deliveries(count)} ${t(count === 1 ? 'wird' : 'werden', 'will be')}`;
    return deliveries(count);
  };
  return (
    joined(
      ' ',
      queued > 0 && `${is(queued)} ${dryRun ? t('gesendet', 'sent') : t('zum Senden eingereiht', 'queued')}.`,
      recovered > 0 &&
        t(
          `Aus der Zeit vor der Wiederherstellung, daher bei allen anderen Betreibern zurückgezogen: ${bookings(recovered)}.`,
          `From before the restore, and so withdrawn from all other operators: ${bookings(recovered)}.`,
        ),
      dismissed > 0 && `${is(dismissed)} ${t('verworfen', 'dismissed')}.`,
      skipped > 0 &&
        `${is(skipped)} ${t('übersprungen: Es gibt einen neueren Stand.', 'skipped: there is a newer state.')}`,
      outdatedText(outdated),
    ) || t('Keine Zustellung passt zu dieser Auswahl.', 'No delivery matches this choice.')
  );
}

function sinkText({ sink, queued, skipped, dismissed }: ReplayReport['sinks'][number]): string {
  const part = (count: number, de: string, en: string) => count > 0 && `${number(count)} ${t(de, en)}`;
  return `${sink}: ${joined(
    ', ',
    part(queued, 'zu senden', 'to send'),
    part(dismissed, 'zu verwerfen', 'to dismiss'),
    part(skipped, 'übersprungen', 'skipped'),
  )}`;
}

function personalDataText({ sinks }: ReplayReport): string | undefined {
  const lacking = sinks.flatMap(({ sink, withoutPersonalData: count }) => (count ? `${sink}: ${number(count)}` : []));
  if (lacking.length === 0) return undefined;
  return t(
    `Ohne Personendaten, da abgelaufen, gelöscht oder nie gespeichert (${lacking.join(', ')}). Das Ziel könnte den Namen des Kunden leeren.`,
    `Without personal data, which has expired, was erased or was never kept (${lacking.join(', ')}). The sink may blank the customer's name.`,
  );
}

const countOf = ({ queued, skipped, dismissed, recovered = 0 }: ReplayReport) =>
  queued + skipped + dismissed + recovered;

function Preview({ report }: { report: ReplayReport }) {
  const warning = personalDataText(report);
  return (
    <div class="stack tight">
      <p>
        <strong>{outcomeText(report)}</strong>
        <span class="sub">{report.sinks.map(sinkText).join(' · ')}</span>
      </p>
      {warning && <Notice tone="warning">{warning}</Notice>}
      {!report.preview && <TooManyNotice />}
    </div>
  );
}

interface Props<Input> {
  title: string;
  confirm: string;
  isDestructive?: boolean;
  run(input: Input): Promise<ReplayReport>;
  input: Input;
  /** What is still to be chosen. It stands in the preview's place. */
  missing?: string | false;
  children: ComponentChildren;
}

/** Previews the action with a dry run, and on confirmation carries out that very preview. */
export function DryRunDialog<Input extends object>({ run, input, missing, children, ...dialog }: Props<Input>) {
  // A confirmation whose answer was lost may have taken effect. So its preview stays, and is confirmed again: the
  // gateway does that only once, whereas a new preview would send everything a second time.
  const [sent, setSent] = useState<{ choice: string; report: ReplayReport }>();
  const choice = JSON.stringify(input);
  const kept = sent?.choice === choice ? sent.report : undefined;
  const [ask] = useState(() => async (asked: Input | null) => (asked ? run(asked) : undefined));
  const fresh = useQuery(ask, missing || kept ? null : { ...input, dryRun: true });
  const query: typeof fresh = kept ? { data: kept } : fresh;
  const report = query.error ? undefined : query.data;

  async function carryOut(shown: ReplayReport): Promise<Message> {
    setSent({ choice, report: shown });
    const done = await run({ ...input, preview: shown.preview }).catch((error: RequestFailed) => {
      if (!error.mayHaveTakenEffect) setSent(undefined);
      throw error;
    });
    const warning = personalDataText(done);
    return { tone: warning || done.outdated ? 'warning' : 'good', text: joined(' ', outcomeText(done), warning) };
  }

  return (
    <Dialog
      {...dialog}
      isRepeatable
      onConfirm={report?.preview && countOf(report) > 0 ? () => carryOut(report) : undefined}
    >
      {children}
      <div class="preview" aria-live="polite">
        {missing || <Loaded query={query}>{(data) => data && <Preview report={data} />}</Loaded>}
      </div>
    </Dialog>
  );
}
