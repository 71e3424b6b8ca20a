import { reasonText } from '../../../../events/wording/reasons.ts';
import { oneLine } from '../../../../events/wording/values.ts';
import type { Reason } from '../../../../platform/reason.ts';
import { language } from '../state/language.ts';
import { href } from '../state/location.ts';

const MAX_DETAIL = 2000;

/** A reason in the page's language. Text without a code, such as a server's own words, is shown as it is. */
export function Detail({ text }: { text: Reason | undefined }) {
  if (!text) return null;
  const worded = reasonText(text, language.get());
  return (
    <span class="detail" lang={worded === text ? 'en' : undefined}>
      {oneLine(worded, MAX_DETAIL)}
    </span>
  );
}

/** Renders what is in backticks as code. For the dashboard's own texts only. */
export function WithCommands({ text }: { text: string }) {
  return <>{text.split('`').map((part, index) => (index % 2 ? <code key={part}>{part}</code> : part))}</>;
}

/** Leads to the timeline of a booking or an event. */
export function TraceLink({ id, source, label = id }: { id: string; source?: string; label?: string }) {
  return (
    <a class="id" href={href('trace', { id, source })}>
      {oneLine(label, 80)}
    </a>
  );
}

export function TraceLinks({ ids }: { ids: string[] }) {
  return (
    <span class="row">
      {ids.map((id) => (
        <TraceLink key={id} id={id} />
      ))}
    </span>
  );
}
