// The links in an operator's mails and pushes. Each names a state of a booking and the sink that it was sent to, and
// is signed with a key that is kept in the store, so that all nodes share it and a backup has it.

import { createHmac } from 'node:crypto';
import type { Link } from '../../delivery/content/circumstances.ts';
import { orderingKeyOf } from '../../events/booking.ts';
import type { WeicheEvent } from '../../events/event.ts';
import { linkLabel } from '../../events/wording/confirmation.ts';
import type { Language } from '../../events/wording/language.ts';
import { isSameToken } from '../../platform/tokens.ts';
import { confirmationAt, operatorConfirmingAt } from '../../routing/confirmations.ts';
import type { Rules } from '../../routing/rules.ts';
import { readBookings } from '../../store/bookings/stored-booking.ts';
import { linkKey, readLinkKey } from '../../store/link-key.ts';
import type { Store } from '../../store/store.ts';
import type { ShownState } from './answers.ts';

export interface LinkTarget extends ShownState {
  sink: string;
}

type Fields = [source: string, subject: string, sequence: number, sink: string];

/** 128 bits, in hex: mail programs cut a `-` or `_` off the end of an address. */
const signed = (text: string, key: string) =>
  `${text}.${createHmac('sha256', key).update(text).digest('hex').slice(0, 32)}`;

/** Undefined for a token that Weiche did not make. */
export async function readToken(store: Store, token: string): Promise<LinkTarget | undefined> {
  const key = await readLinkKey(store);
  const [text = ''] = token.split('.');
  if (!key || !isSameToken(signed(text, key), token)) return undefined;
  const [source, subject, sequence, sink] = JSON.parse(Buffer.from(text, 'base64url').toString()) as Fields;
  return { source, subject, sequence, sink };
}

/** None unless the sink is an operator's own, and the event has the state that this operator is to confirm now. */
export async function confirmationLinks(
  { store, rules, settings }: { store: Store; rules: Rules; settings: { publicUrl?: string } },
  sink: string,
  { source, subject, sequence = 0, overtaken }: WeicheEvent,
  language: Language,
): Promise<Link[]> {
  if (!settings.publicUrl || subject === undefined || overtaken || !operatorConfirmingAt(sink, rules)) return [];
  const [booking] = await readBookings(store, [orderingKeyOf(source, subject)]);
  const asked = booking && confirmationAt(sink, booking, rules);
  // An event that repeats the state, as after a restore, has a higher sequence than the one that first told of it.
  if (!asked || sequence < asked.sequence || Date.now() >= asked.until) return [];
  const fields: Fields = [source, subject, asked.sequence, sink];
  const token = signed(Buffer.from(JSON.stringify(fields)).toString('base64url'), await linkKey(store));
  return [{ label: linkLabel(asked, language), url: `${settings.publicUrl}/confirm/${token}` }];
}
