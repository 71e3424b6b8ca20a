import { valueAt } from '../../../../platform/json.ts';
import { hmacScheme } from '../../signature.ts';
import type { Preset } from '../preset.ts';

const NUMBERED = ['pull_request', 'issue', 'discussion'];

// Only the body is signed, so X-GitHub-Delivery is not the identity. No field has the time of every kind of event.
export const github: Preset = {
  title: 'GitHub',
  signature: hmacScheme({ header: 'X-Hub-Signature-256', prefix: 'sha256=' }),
  // The repository's id survives a renaming, and unlike its name it does not name its owner.
  fields: { type: ['header.x-github-event'], subject: ['body.repository.id'] },
  complete: {
    type: (event, { action }) => (typeof action === 'string' && action ? `${event}.${action}` : event),
    subject(repository, body) {
      const number = NUMBERED.map((name) => valueAt(body, name, 'number')).find(Number.isInteger);
      return number === undefined ? repository : `${repository}#${number}`;
    },
  },
  formField: 'payload',
  pingType: 'ping',
  sampleType: 'issues.opened',
  sample(type) {
    const [event, action] = type.split('.');
    const repository = { id: 1, full_name: 'example/test' };
    const body = { action, issue: { number: 1, title: 'Test' }, repository, sender: { login: 'test' } };
    return { body, headers: { 'x-github-event': event } };
  },
  setup: {
    place: "In the repository's or organization's Settings, open Webhooks and add one.",
    secret: 'GitHub asks you for a secret. Make one up, such as with `openssl rand -hex 32`.',
    proof: 'GitHub sends a ping at once: under Recent Deliveries, its answer should be 200.',
  },
};
