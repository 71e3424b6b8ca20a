import '@shopify/shopify-api/adapters/web-api';
import { createHmac } from 'node:crypto';
import * as octokit from '@octokit/webhooks-methods';
import { ApiVersion, LogSeverity, shopifyApi } from '@shopify/shopify-api';
import { createSHA256HMAC } from '@shopify/shopify-api/runtime';
import { Webhook as StandardWebhook } from 'standardwebhooks';
import Stripe from 'stripe';
import { Webhook as SvixWebhook } from 'svix';
import { bookbaseBody, rufbusleBody, signature } from '../../support/bodies.ts';
import { BIG as big, OCCURRED_AT, type SenderFixture } from './contract.ts';

const seconds = (at: Date) => Math.floor(at.getTime() / 1000);
const timestamped =
  (header: string): SenderFixture['sign'] =>
  (body, secret, _headers, at) => ({ [header]: signature(body, secret, seconds(at)) });

function standardWebhooks(prefix: string, Library: typeof StandardWebhook | typeof SvixWebhook): SenderFixture {
  return {
    settings: { type: 'webhook', preset: 'standard-webhooks' },
    request: (id) => ({
      body: { type: 'invoice.paid', timestamp: OCCURRED_AT, data: { id, big } },
      headers: { [`${prefix}-id`]: `msg_${id}` },
    }),
    expected: { type: 'invoice.paid' },
    sign(body, secret, headers, at) {
      // A sample has the standard's names for its headers.
      const names = headers['webhook-id'] ? 'webhook' : prefix;
      const signed = new Library(secret).sign(headers[`${names}-id`], at, body);
      return { [`${names}-timestamp`]: String(seconds(at)), [`${names}-signature`]: signed };
    },
    isAcceptedByMaker: (body, headers, secret) => new Library(secret).verify(body, headers),
    signsTime: true,
  };
}

/** Shopify's library signs nothing by itself, but exports the function with which it verifies. */
async function isAcceptedByShopify(rawBody: string, given: Record<string, string>, apiSecretKey: string) {
  const app = { apiKey: 'test', apiSecretKey, hostName: 'localhost', isEmbeddedApp: false };
  const { webhooks } = shopifyApi({ ...app, apiVersion: ApiVersion.January26, logger: { level: LogSeverity.Error } });
  const headers = { ...given, 'x-shopify-api-version': ApiVersion.January26, 'x-shopify-webhook-id': 'test' };
  const rawRequest = new Request('http://localhost/', { method: 'POST', headers });
  return (await webhooks.validate({ rawBody, rawRequest })).valid;
}

const order = (id: string) => ({ event: 'order.placed', sent_at: OCCURRED_AT, order: { id, big } });
const ORDER_FIELDS = { type: 'body.event', subject: 'body.order.id', occurredAt: 'body.sent_at' };

/** By the name of their source. */
export const FIXTURES: Record<string, SenderFixture> = {
  rufbusle: {
    settings: { type: 'rufbusle' },
    request: (id) => ({ body: rufbusleBody('booking.created', { id, big }, OCCURRED_AT) }),
    expected: { type: 'booking.created' },
    sign: timestamped('x-rufbusle-signature'),
    signsTime: true,
  },
  bookbase: {
    settings: { type: 'bookbase' },
    request: (id) => ({ body: bookbaseBody('booking.created', { id, big }, OCCURRED_AT) }),
    expected: { type: 'booking.created' },
    sign: timestamped('bookbase-signature'),
    signsTime: true,
    ping: { body: { id: 'ping-1', type: 'ping', createdAt: OCCURRED_AT, data: {} } },
  },
  'standard-webhooks': standardWebhooks('webhook', StandardWebhook),
  svix: standardWebhooks('svix', SvixWebhook),
  stripe: {
    settings: { type: 'webhook', preset: 'stripe' },
    request: (id) => ({
      body: {
        id: `evt_${id}`,
        object: 'event',
        type: 'charge.refunded',
        created: seconds(new Date(OCCURRED_AT)),
        data: { object: { id, big } },
      },
    }),
    expected: { type: 'charge.refunded' },
    sign: (payload, secret, _headers, at) => ({
      'stripe-signature': Stripe.webhooks.generateTestHeaderString({ payload, secret, timestamp: seconds(at) }),
    }),
    isAcceptedByMaker: (body, headers, secret) =>
      Stripe.webhooks.constructEvent(body, headers['stripe-signature'], secret),
    signsTime: true,
    ping: { body: { id: 'evt_ping', object: 'v2.core.event', type: 'v2.core.event_destination.ping' } },
  },
  github: {
    settings: { type: 'webhook', preset: 'github' },
    request: (number) => ({
      body: { action: 'opened', issue: { number: Number(number), big }, repository: { id: 77 } },
      headers: { 'x-github-event': 'issues' },
    }),
    expected: { type: 'issues.opened', subject: (number) => `77#${number}`, hasTime: false },
    sign: async (body, secret) => ({ 'x-hub-signature-256': await octokit.sign(secret, body) }),
    isAcceptedByMaker: (body, headers, secret) => octokit.verify(secret, body, headers['x-hub-signature-256']),
    signsTime: false,
    ping: { body: { hook_id: 1 }, headers: { 'x-github-event': 'ping' } },
  },
  shopify: {
    settings: { type: 'webhook', preset: 'shopify' },
    request: (id) => ({
      body: { id: Number(id), big },
      headers: { 'x-shopify-topic': 'orders/create', 'x-shopify-triggered-at': '2026-08-10T14:32:05.000000000Z' },
    }),
    expected: { type: 'orders.create' },
    sign: async (body, secret) => ({ 'x-shopify-hmac-sha256': await createSHA256HMAC(secret, body) }),
    isAcceptedByMaker: isAcceptedByShopify,
    signsTime: false,
  },
  // Calendly publishes no library.
  calendly: {
    settings: { type: 'webhook', preset: 'calendly' },
    request: (uri) => ({
      body: { event: 'invitee.canceled', created_at: '2026-08-10T14:32:05.000000Z', payload: { uri, big } },
    }),
    expected: { type: 'invitee.canceled' },
    sign: timestamped('calendly-webhook-signature'),
    signsTime: true,
  },
  webhook: {
    settings: {
      type: 'webhook',
      signature: { header: 'X-Signature', algorithm: 'sha256', encoding: 'hex', prefix: 'sha256=' },
      fields: { id: 'header.x-delivery', ...ORDER_FIELDS },
    },
    request: (id) => ({ body: order(id), headers: { 'x-delivery': id } }),
    expected: { type: 'order.placed' },
    sign: (body, secret) => ({ 'x-signature': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}` }),
    signsTime: false,
  },
  'with-time': {
    settings: {
      type: 'webhook',
      signature: {
        header: 'X-Signature',
        algorithm: 'sha512',
        encoding: 'base64',
        timestamp: { header: 'X-Time', format: 'milliseconds' },
        signed: 'v0:{timestamp}:{body}',
      },
      fields: ORDER_FIELDS,
    },
    request: (id) => ({ body: order(id) }),
    expected: { type: 'order.placed' },
    sign: (body, secret, _headers, at) => ({
      'x-time': String(at.getTime()),
      'x-signature': createHmac('sha512', secret).update(`v0:${at.getTime()}:${body}`).digest('base64'),
    }),
    signsTime: true,
  },
  'with-token': {
    settings: { type: 'webhook', token: { prefix: 'Bearer ' }, fields: ORDER_FIELDS },
    request: (id) => ({ body: order(id) }),
    expected: { type: 'order.placed' },
    sign: (_body, secret) => ({ authorization: `Bearer ${secret}` }),
    signsTime: false,
    sendsSecret: true,
  },
};
