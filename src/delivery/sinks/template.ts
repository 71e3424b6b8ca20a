import { Liquid, LiquidError, toValue } from 'liquidjs';
import * as z from 'zod';
import { EVENT_FIELDS, rideSchema, type WeicheEvent } from '../../events/event.ts';
import type { Language } from '../../events/wording/language.ts';
import { stringifyExactly } from '../../platform/exact-json.ts';
import { escapeHtml } from '../../platform/html.ts';
import { nearest, suggestion } from '../../platform/suggestions.ts';
import { RIDE_DAY_FIELDS, RIDE_TIME_FIELDS } from '../../routing/conditions/ride-fields.ts';
import type { Circumstances } from '../content/circumstances.ts';
import { summaryOf } from '../content/content.ts';
import { messageFor } from '../content/for-event.ts';
import { registerDateFilters } from './template-dates.ts';

/** What a template makes, which decides how the values in it are escaped. `json` escapes for the inside of a string. */
export type TemplateOutput = 'html' | 'json' | 'form' | 'url' | 'header' | 'text';

export type Template = (event: WeicheEvent, circumstances?: Circumstances) => string;

/** The variables that hold the wording of the mails. */
const WORDING = ['summary', 'links'];
const VARIABLES = ['event', 'data', 'ride', ...WORDING];
const STORED_RIDE_FIELDS = Object.keys(rideSchema.shape);
/** The fields of `ride` that are worked out from the event, as they are for conditions. */
const DERIVED_RIDE_FIELDS = { ...RIDE_DAY_FIELDS, ...RIDE_TIME_FIELDS };
/** Removed from the engine: a template may read no files. */
const FILE_TAGS = ['include', 'render', 'layout', 'block'];
const LIMITS = { parseLimit: 200_000, renderLimit: 2000, memoryLimit: 20_000_000 };

const escapeForm = (text: string) => new URLSearchParams({ '': text }).toString().slice(1);
/** In a path, `+` does not stand for a space. */
const escapeUrl = (text: string) => escapeForm(text).replaceAll('+', '%20');

const ESCAPES: Record<TemplateOutput, (text: string) => string> = {
  html: escapeHtml,
  json: (text) => JSON.stringify(text).slice(1, -1),
  form: escapeForm,
  url: escapeUrl,
  header: (text) => text,
  text: (text) => text,
};

/** Filters that do the output's escaping themselves. Where one comes last, its result is not escaped again. */
const ESCAPING_FILTERS: Partial<Record<TemplateOutput, Record<string, (value: unknown) => string>>> = {
  html: {
    escape: (value) => escapeHtml(textOf(value)),
    newline_to_br: (value) => escapeHtml(textOf(value)).replace(/\r?\n/g, '<br>\n'),
  },
  json: { json: (value) => stringifyExactly(toValue(value) ?? null) },
  form: { url_encode: (value) => escapeForm(textOf(value)) },
  url: { url_encode: (value) => escapeUrl(textOf(value)) },
};

function textOf(liquidValue: unknown): string {
  const value: unknown = toValue(liquidValue) ?? '';
  return typeof value === 'object' ? stringifyExactly(value) : String(value);
}

function engine(output: TemplateOutput, locale: string): Liquid {
  const liquid = new Liquid({
    ...LIMITS,
    templates: {},
    strictFilters: true,
    ownPropertyOnly: true,
    locale,
    outputEscape: (value) => ESCAPES[output](textOf(value)),
  });
  for (const tag of FILE_TAGS) delete liquid.tags[tag];
  registerDateFilters(liquid);
  for (const [name, handler] of Object.entries(ESCAPING_FILTERS[output] ?? {})) {
    liquid.registerFilter(name, { raw: true, handler });
  }
  return liquid;
}

/** What the template reads, such as `['ride', 'line']`. A step that is computed, as in `ride[name]`, is no string. */
function pathsIn(source: string): unknown[][] {
  return engine('text', 'de').globalVariableSegmentsSync(source, { partials: false });
}

function mistakeInRide(path: string, field: unknown, known: string[]): string | undefined {
  if (typeof field !== 'string' || known.includes(field)) return undefined;
  return `unknown field ${path}.${field}${suggestion(field, known)}`;
}

/** A sender may add fields of its own to `data` and to the event, so there only an evident slip counts as a mistake. */
function mistakeInPath([variable, field, inner]: unknown[]): string | undefined {
  if (!VARIABLES.includes(String(variable)))
    return `unknown variable "${variable}"; a template sees ${VARIABLES.join(', ')}`;
  if (variable === 'ride')
    return mistakeInRide('ride', field, [...STORED_RIDE_FIELDS, ...Object.keys(DERIVED_RIDE_FIELDS)]);
  if (variable !== 'event' || typeof field !== 'string') return undefined;
  if (field === 'ride') return mistakeInRide('event.ride', inner, STORED_RIDE_FIELDS);
  const meant = EVENT_FIELDS.has(field) ? undefined : nearest(field, EVENT_FIELDS, field.length > 6 ? 1 : 0);
  return meant && `unknown field event.${field}; did you mean "${meant}"?`;
}

/** Finds syntax errors, and unknown tags, filters, variables and fields. */
export function mistakeInTemplate(source: string): string | undefined {
  try {
    const mistake = pathsIn(source).map(mistakeInPath).find(Boolean);
    return mistake && `in the template: ${mistake}`;
  } catch (error) {
    // Liquid quotes what follows an open bracket, and in an address or a header that may be a secret.
    return `in the template: ${(error as Error).message.replace(/^(output|tag|raw) ".*" not closed/s, 'a {{ or {% is not closed')}`;
  }
}

/** Tells a template from fixed text, where a setting may be either. `{%22` alone is just part of an address. */
export const hasLiquid = (text: string) => /\{\{|\{%.*%\}/s.test(text);

/** A Liquid template in the configuration. */
export const templateSource = z.string().superRefine((source, context) => {
  const message = mistakeInTemplate(source);
  if (message) context.addIssue({ code: 'custom', message });
});

/** Liquid's own message may quote a value, so this says only in which line it failed and whether it hit a limit. */
function renderFailure(error: unknown): Error {
  const line = error instanceof LiquidError ? ` in line ${error.token.getPosition()[0]}` : '';
  const pastLimit = error instanceof Error && error.message.includes('limit exceeded');
  return new Error(`the template ${pastLimit ? 'ran past its time or memory limit' : 'failed'}${line}`);
}

/**
 * `ride` as a template sees it. The derived fields can be read by name, but `{{ ride | json }}` leaves them out.
 * Where the event has no ride, `{% if ride %}` is false, unless the template asks for a derived field.
 */
function rideOf(event: WeicheEvent, namesDerivedField: boolean): object | undefined {
  if (!event.ride && !namesDerivedField) return undefined;
  const ride = { ...event.ride };
  for (const [name, { options }] of Object.entries(DERIVED_RIDE_FIELDS)) {
    Object.defineProperty(ride, name, { get: () => options.derive?.(event) });
  }
  return ride;
}

/** Whether the template needs `Circumstances`. */
export function usesWording(source: string): boolean {
  return pathsIn(source).some(([variable]) => WORDING.includes(String(variable)));
}

/** The template throws, with a message safe to log, if it fails. */
export function compileTemplate(source: string, output: TemplateOutput, language: Language = 'de'): Template {
  const liquid = engine(output, language);
  const parsed = liquid.parse(source);
  const namesDerivedField = pathsIn(source).some(
    ([variable, field]) => variable === 'ride' && Object.hasOwn(DERIVED_RIDE_FIELDS, String(field)),
  );
  const isWorded = usesWording(source);
  return (event, circumstances) => {
    try {
      const message = isWorded ? messageFor(event, language, circumstances) : undefined;
      const text: string = liquid.renderSync(parsed, {
        event,
        data: event.data,
        ride: rideOf(event, namesDerivedField),
        summary: message && summaryOf(message),
        links: message?.links,
      });
      return output === 'header' ? text.replace(/[\p{Cc}\u2028\u2029]+/gu, ' ').trim() : text;
    } catch (error) {
      throw renderFailure(error);
    }
  };
}
