import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { announce, type Message } from '../shell/toast.tsx';
import { useGateway } from '../state/gateway.ts';
import { failureText, type RequestFailed } from '../state/request.ts';
import { refreshAll } from '../state/use-query.ts';
import { Icon, type IconName } from './icon.tsx';

interface Props {
  look?: string;
  icon?: IconName;
  /** If it returns a promise, the button is busy until that settles, and the message or error is shown as a toast. */
  onClick: (() => Promise<Message | undefined>) | (() => void);
  children: ComponentChildren;
}

/** By the second click of a double click, another button may be in that place, such as Resume in that of Pause. */
export const isSecondClick = ({ detail }: MouseEvent) => detail > 1;

/** Every control that changes something is one of these, so the viewer sees none. */
export function AdminButton({ look = '', icon, onClick, children }: Props) {
  const [isBusy, setBusy] = useState(false);
  if (!useGateway().isAdmin) return null;

  async function act(click: MouseEvent) {
    const work = isBusy || isSecondClick(click) ? undefined : onClick();
    if (!work) return;
    setBusy(true);
    const message = await work.catch((error: RequestFailed): Message => ({ tone: 'bad', text: failureText(error) }));
    setBusy(false);
    if (message) announce(message);
    refreshAll();
  }

  // Not `disabled`, which would drop the keyboard's focus.
  return (
    <button type="button" class={`button ${look}`} aria-disabled={isBusy} aria-busy={isBusy} onClick={act}>
      {icon && !isBusy && <Icon name={icon} />}
      {children}
    </button>
  );
}
