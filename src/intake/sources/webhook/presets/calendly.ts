import { sampleId } from '../../sender.ts';
import { timestampedHmac } from '../../signature.ts';
import type { Preset } from '../preset.ts';

// Its events have no id. A rescheduling is two events, about two invitees with different `uri`s.
export const calendly: Preset = {
  title: 'Calendly',
  signature: timestampedHmac('Calendly-Webhook-Signature'),
  fields: { type: ['body.event'], subject: ['body.payload.uri'], occurredAt: ['body.created_at'] },
  sampleType: 'invitee.created',
  sample(event, now) {
    const uri = `https://api.calendly.com/scheduled_events/${sampleId()}/invitees/${sampleId()}`;
    const status = event.endsWith('.canceled') ? 'canceled' : 'active';
    const payload = { uri, name: 'Test', email: 'test@example.org', status, rescheduled: false };
    return { body: { event, created_at: now.toISOString(), payload } };
  },
  setup: {
    place: "Create a subscription through Calendly's API, with POST /webhook_subscriptions.",
    secret: 'Give it a `signing_key` that you make up, such as with `openssl rand -hex 32`.',
    proof: 'Book a meeting, and look for it with `weiche events`.',
  },
};
