import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { isSecondClick } from '../components/admin-button.tsx';
import { Notice } from '../components/status.tsx';
import { announce, type Message } from '../shell/toast.tsx';
import { t } from '../state/language.ts';
import { failureText, type RequestFailed } from '../state/request.ts';
import { sharedValue } from '../state/shared-value.ts';
import { refreshAll } from '../state/use-query.ts';

const current = sharedValue<VNode | undefined>(undefined);

export const openDialog = current.set;

/** Dialogs are rendered here, so that one stays open when the row that opened it goes. Signing out closes it. */
export function DialogOutlet() {
  useEffect(() => () => openDialog(undefined), []);
  return <>{current.use()}</>;
}

interface Props {
  title: string;
  confirm: string;
  isDestructive?: boolean;
  /** Confirming it a second time does nothing twice. */
  isRepeatable?: boolean;
  /** Without it, there is nothing to confirm yet. */
  onConfirm: (() => Promise<Message>) | undefined;
  children: ComponentChildren;
}

function uncertaintyText(isRepeatable = false): string {
  const uncertain = t('Vielleicht wurde es trotzdem ausgeführt.', 'It may have been done nevertheless.');
  if (!isRepeatable) return uncertain;
  return `${uncertain} ${t('Bestätigen Sie noch einmal: Nichts geschieht doppelt.', 'Confirm again: nothing is done twice.')}`;
}

export function Dialog({ title, confirm, isDestructive, isRepeatable, onConfirm, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<RequestFailed>();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function act(click: MouseEvent) {
    if (isBusy || !onConfirm || isSecondClick(click)) return;
    // A date that is half typed is not part of what was previewed. The browser points at it.
    const fields = [...(dialog.current?.querySelectorAll('input') ?? [])];
    if (!fields.every((field) => field.reportValidity())) return;
    setBusy(true);
    setError(undefined);
    try {
      announce(await onConfirm());
      dialog.current?.close();
    } catch (failure) {
      setError(failure as RequestFailed);
      if (!dialog.current) announce({ tone: 'bad', text: failureText(failure as RequestFailed) });
    }
    setBusy(false);
    refreshAll();
  }

  return (
    <dialog ref={dialog} class="dialog" aria-labelledby={titleId} onClose={() => openDialog(undefined)}>
      <div class="stack">
        <h2 id={titleId}>{title}</h2>
        {children}
        {error && (
          <Notice tone="bad" isAlert>
            {failureText(error)} {error.mayHaveTakenEffect && uncertaintyText(isRepeatable)}
          </Notice>
        )}
        <div class="row end">
          <button type="button" class="button" onClick={() => dialog.current?.close()}>
            {isBusy ? t('Schließen', 'Close') : t('Abbrechen', 'Cancel')}
          </button>
          <button
            type="button"
            class={`button ${isDestructive ? 'danger' : 'primary'}`}
            aria-disabled={isBusy || !onConfirm}
            aria-busy={isBusy}
            onClick={act}
          >
            {confirm}
          </button>
        </div>
      </div>
    </dialog>
  );
}
