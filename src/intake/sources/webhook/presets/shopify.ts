import { hmacScheme } from '../../signature.ts';
import type { Preset } from '../preset.ts';

// Only the body is signed, so neither X-Shopify-Event-Id nor X-Shopify-Webhook-Id is the identity. The body is the
// order, product or customer itself: its `id` is the subject, and several topics can carry the very same body.
export const shopify: Preset = {
  title: 'Shopify',
  signature: hmacScheme({ header: 'X-Shopify-Hmac-Sha256', encoding: 'base64' }),
  fields: {
    type: ['header.x-shopify-topic'],
    // A refund or a fulfillment belongs to its order.
    subject: ['body.order_id', 'body.id', 'body.inventory_item_id'],
    occurredAt: ['header.x-shopify-triggered-at'],
  },
  // An app gets the webhooks of all its shops at one address, and most bodies do not say whose they are.
  passedHeaders: ['x-shopify-shop-domain'],
  sampleType: 'orders.create',
  sample: (type, now) => ({
    body: { id: 1, name: '#TEST', email: 'test@example.org', currency: 'EUR', total_price: '20.00', test: true },
    headers: {
      'x-shopify-topic': type.replace('.', '/'),
      'x-shopify-triggered-at': now.toISOString(),
      'x-shopify-shop-domain': 'example.myshopify.com',
    },
  }),
  setup: {
    place: "In the shop's admin, open Settings → Notifications → Webhooks and create one, in the format JSON.",
    secret: "That page shows what the shop's webhooks are signed with. An app's are signed with its client secret.",
    proof: 'Send a test from that page, and look for it with `weiche events`.',
  },
};
