import { calendly } from './calendly.ts';
import { github } from './github.ts';
import { shopify } from './shopify.ts';
import { standardWebhooks } from './standard-webhooks.ts';
import { stripe } from './stripe.ts';

export const PRESETS = { 'standard-webhooks': standardWebhooks, stripe, github, shopify, calendly };

export type PresetName = keyof typeof PRESETS;

export const PRESET_NAMES = Object.keys(PRESETS) as PresetName[];
