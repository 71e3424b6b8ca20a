import { sampleId } from '../../sender.ts';
import { timestampedHmac } from '../../signature.ts';
import type { Preset } from '../preset.ts';

// Each attempt is signed anew, and with both secrets while one is rolled. A retry's body can differ from the first
// attempt's, so the identity is the id. A "thin" event has no `data.object`, and names its `related_object` instead.
export const stripe: Preset = {
  title: 'Stripe',
  signature: timestampedHmac('Stripe-Signature'),
  fields: {
    id: ['body.id'],
    type: ['body.type'],
    subject: ['body.data.object.id', 'body.related_object.id'],
    occurredAt: ['body.created'],
  },
  pingType: 'v2.core.event_destination.ping',
  sampleType: 'payment_intent.succeeded',
  sample(type, now) {
    const object = { id: sampleId(), object: type.replace(/\.\w+$/, ''), amount: 2000, currency: 'eur' };
    const created = Math.floor(now.getTime() / 1000);
    return { body: { id: sampleId(), object: 'event', type, created, livemode: false, data: { object } } };
  },
  doubtAbout: (secret) =>
    secret.startsWith('whsec_')
      ? undefined
      : "Stripe's signing secrets start with whsec_. An API key is something else.",
  setup: {
    place: "In Stripe's Workbench, open Webhooks and add a destination of the kind Webhook endpoint.",
    secret: "The destination's page reveals its signing secret (whsec_…).",
    proof: 'Run `stripe trigger payment_intent.succeeded`, and look for the event with `weiche events`.',
  },
};
