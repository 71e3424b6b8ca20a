import * as z from 'zod';
import { reconciliationStatus } from '../../bookings/reconcile/status.ts';
import { explainHold } from '../../bookings/restore-holds.ts';
import { ATTENTION } from '../../events/booking.ts';
import { MINUTES_PER_DAY } from '../../events/calendar.ts';
import { ALARM_KINDS, kindNamedBy } from '../../events/event-types.ts';
import { inEnglish, reasonFields } from '../../events/wording/reasons.ts';
import { partialConfigOf, vocabularyOf } from '../../gateway/config/partial-config.ts';
import type { Config } from '../../gateway/config/schema.ts';
import { destinationOf } from '../../gateway/config/sinks.ts';
import type { Services } from '../../gateway/services.ts';
import { assessHealth, healthSchema } from '../../health/assess.ts';
import { type SinkHealth, sinkHealth } from '../../health/sinks.ts';
import { hasRides, senderOf } from '../../intake/sources/registry.ts';
import { UNNAMED_SENDER } from '../../intake/sources/sender.ts';
import { VERSION } from '../../platform/package.ts';
import { reasonSchema } from '../../platform/reason-schema.ts';
import { MINUTE_MS } from '../../platform/time-units.ts';
import { readAttention } from '../../store/bookings/attention.ts';
import { type Counters, readCounters, readMinutes } from '../../store/monitoring/counters.ts';
import { liveNodes } from '../../store/monitoring/nodes.ts';
import { restoreHolds } from '../../store/outbox/restore-holds.ts';
import { feedStatusSchema } from '../../timetable/feeds/status.ts';
import { attentionKind } from '../booking-status.ts';
import { instant, isoOf } from '../fields.ts';
import { type Caller, operation } from '../operation.ts';

const SOURCE_COUNTS = ['webhook', 'stored', 'duplicate', 'quarantined', 'unrouted', 'refused'] as const;
const SINK_COUNTS = ['delivered', 'failed', 'dead', 'skipped'] as const;
const CHART_COUNTS = ['stored', 'refused', 'delivered', 'failed', 'dead'] as const;

const source = z.object({
  name: z.string(),
  type: z.string(),
  sender: z.string().optional().describe("The sender's name, if Weiche knows it."),
  hasRides: z.boolean().describe('Its bookings are rides on a timetable.'),
  hasSecret: z.boolean(),
  lastWebhookAt: instant.optional(),
  lastBadSignatureAt: instant.optional(),
  counts: z.record(z.enum(SOURCE_COUNTS), z.int()).describe('Since the store began.'),
  attention: z
    .record(attentionKind, z.object({ count: z.int(), ids: z.array(z.string()).describe('Of the soonest few.') }))
    .describe('The coming bookings that someone has to look at.'),
  reconciliation: reconciliationStatus.optional().describe('Absent where it is off.'),
});

const route = z.object({
  name: z.string(),
  from: z.array(z.string()).describe('The sources that it takes events from.'),
  events: z.array(z.string()).describe('The known types that it takes.'),
  to: z.array(z.string()),
  isOperator: z
    .boolean()
    .describe('It is one of `operators`, which are listed first, or one side of a split by `otherwise`.'),
  otherwise: z.boolean().describe('It takes what is left. So does an operator without a condition.'),
  conditionFailures: z.int(),
});

const sink = z.object({
  name: z.string(),
  type: z.string().optional().describe('Absent for a sink that was removed.'),
  destination: z.string().optional().describe("A mail's recipients are for administrators only."),
  status: z.enum(['ok', 'failing', 'down', 'paused', 'removed']),
  trouble: z.object({ since: instant, reason: z.string(), codedReason: reasonSchema }).optional(),
  hasProblem: z.boolean().describe('Whether any of `problems` is about it.'),
  waiting: z.int(),
  oldestWaitingAt: instant.optional(),
  dead: z.int().describe('The dead letters that are there now.'),
  pausedAt: instant.optional(),
  held: z.string().optional().describe('In English: why a restore holds the sink, which then counts as paused.'),
  codedHeld: reasonSchema.optional(),
  lastDeliveredAt: instant.optional(),
  counts: z.record(z.enum(SINK_COUNTS), z.int()).describe('Since the store began.'),
  feed: feedStatusSchema.omit({ versions: true }).optional(),
});

const chart = z.object({
  from: instant.describe('The start of the first step.'),
  stepSeconds: z.int(),
  series: z.record(z.enum(CHART_COUNTS), z.array(z.int())).describe('Oldest first; the last step is still running.'),
});

const alarm = z.object({
  alarm: z.enum(ALARM_KINDS),
  incident: z.string(),
  since: instant,
  sink: z.string().optional(),
  source: z.string().optional(),
  route: z.string().optional(),
  count: z.number().optional(),
  reason: z.string().optional(),
  codedReason: reasonSchema.optional(),
  ids: z.array(z.string()).optional(),
  likelyCauses: z.array(z.string()).optional(),
});

const node = z.object({
  rulesVersion: z.string().optional().describe('A hash of the operators and routes that it runs.'),
  changedFiles: z.array(z.string()).optional().describe('The files that have changed since it loaded them.'),
  host: z.string(),
  pid: z.int(),
  roles: z.array(z.enum(['receiver', 'worker'])),
  version: z.string(),
  startedAt: instant,
});

const overviewSchema = healthSchema.extend({
  now: instant,
  instance: z.string(),
  version: z.string(),
  sources: z.array(source),
  routes: z.array(route),
  sinks: z.array(sink),
  charts: z.object({ hour: chart, day: chart }),
  nodes: z.array(node),
  memory: z.object({ usedBytes: z.number(), limitBytes: z.number().optional() }),
  alarms: z.array(alarm),
});

export type Overview = z.output<typeof overviewSchema>;

const MINUTES_PER_DAY_STEP = 15;
const MAX_BOOKINGS_NAMED = 10;

function byName<Name extends string, Value>(names: readonly Name[], valueFor: (name: Name) => Value) {
  return Object.fromEntries(names.map((name) => [name, valueFor(name)])) as Record<Name, Value>;
}

/** Steps begin at round times, so that the bars do not shift from one request to the next. */
function chartOf(minutes: Record<string, number>[], now: number, steps: number, stepMinutes: number) {
  const present = Math.floor(now / MINUTE_MS);
  const shown = minutes.slice(-((steps - 1) * stepMinutes + (present % stepMinutes) + 1));
  const sumOf = (what: string, step: number) =>
    shown.slice(step * stepMinutes, (step + 1) * stepMinutes).reduce((sum, counts) => sum + (counts[what] ?? 0), 0);
  return {
    from: isoOf((present + 1 - shown.length) * MINUTE_MS),
    stepSeconds: stepMinutes * 60,
    series: byName(CHART_COUNTS, (what) => Array.from({ length: steps }, (_, step) => sumOf(what, step))),
  };
}

async function attentionOf(store: Services['store'], source: string) {
  const lists = await readAttention(store, [source], MAX_BOOKINGS_NAMED);
  const listOf = (kind: string) => {
    const { count = 0, ids = [] } = lists.find((list) => list.kind === kind) ?? {};
    return [kind, { count, ids }];
  };
  return Object.fromEntries(ATTENTION.map(listOf)) as Overview['sources'][number]['attention'];
}

function sourcesOf(
  { store, settings, reconciler }: Pick<Services, 'store' | 'settings' | 'reconciler'>,
  counters: Counters,
): Promise<Overview['sources']> {
  return Promise.all(
    Object.entries(settings.sources).map(async ([name, configured]) => ({
      name,
      type: configured.type,
      sender: [senderOf(configured).title].find((title) => title !== UNNAMED_SENDER),
      hasRides: hasRides(configured),
      hasSecret: configured.secret.length > 0,
      lastWebhookAt: isoOf(counters.last('webhook', name)),
      lastBadSignatureAt: isoOf(counters.last('badSignature', name)),
      counts: byName(SOURCE_COUNTS, (what) => counters.total(what, name)),
      attention: await attentionOf(store, name),
      reconciliation: await reconciler.status(name),
    })),
  );
}

function routesOf(settings: Config, rules: Services['rules'], counters: Counters): Overview['routes'] {
  const { kinds } = vocabularyOf(partialConfigOf({ sources: settings.sources, sinks: settings.sinks }));
  return [...settings.operators, ...settings.routes].map((route) => {
    const { name, to, rideLists = [], genericSources = [], takes } = route;
    const isOperator = Object.keys(settings.sources).some((source) => rules.of(source).operators.includes(route));
    const taken = kinds.filter(takes);
    return {
      name,
      from: [...new Set([...taken.map(({ source }) => source), ...genericSources])],
      events: [...new Set(taken.map(({ type }) => type))],
      to: [...new Set([...to, ...rideLists.flatMap((list) => list.to)])],
      isOperator,
      otherwise: route.otherwise || (settings.operators.includes(route) && route.isUnconditional),
      conditionFailures: counters.total('conditionFailed', name),
    };
  });
}

async function feedOf(feeds: Services['feeds'], sink: string) {
  const { versions: _versions, ...status } = await feeds.status(sink);
  return status;
}

async function sinkOf(
  { store, settings, rules, feeds }: Pick<Services, 'store' | 'settings' | 'rules' | 'feeds'>,
  health: SinkHealth,
  counters: Counters,
  { role }: Caller,
): Promise<Omit<Overview['sinks'][number], 'hasProblem'>> {
  const { sink: name, status, waiting, dead } = health;
  const trouble = health.trouble ?? health.failing?.longest;
  const configured = status === 'removed' ? undefined : settings.sinks[name];
  const hold = status === 'paused' ? await restoreHolds(store).read(name) : undefined;
  const held = hold && explainHold(name, hold, { settings, rules });
  const namesPeople = configured?.type === 'email';
  return {
    name,
    type: configured?.type,
    destination: configured && (role === 'admin' || !namesPeople) ? destinationOf(configured).description : undefined,
    status,
    trouble: trouble && { since: isoOf(trouble.since), ...reasonFields(trouble.reason) },
    waiting,
    oldestWaitingAt: isoOf(health.oldestWaitingAt),
    dead,
    pausedAt: isoOf(health.pausedAt),
    held: inEnglish(held),
    codedHeld: held,
    lastDeliveredAt: isoOf(counters.last('delivered', name)),
    counts: byName(SINK_COUNTS, (what) => counters.total(what, name)),
    feed: configured?.type === 'gtfs' ? await feedOf(feeds, name) : undefined,
  };
}

export const overview = operation({
  method: 'GET',
  path: '/overview',
  summary: 'Health at a glance',
  input: z.object({}),
  output: overviewSchema,
  async run(services, _input, caller) {
    const { store, redis, settings, rules, feeds, reconciler, alarms } = services;
    const [now, counters, health, nodes, memory, openAlarms] = await Promise.all([
      store.now(),
      readCounters(store),
      sinkHealth(store, Object.keys(settings.sinks)),
      liveNodes(store),
      redis.memory(),
      alarms.open(),
    ]);
    const [assessment, sources, sinks, minutes] = await Promise.all([
      assessHealth(services, { namesPeople: caller.role === 'admin' }),
      sourcesOf({ store, settings, reconciler }, counters),
      Promise.all(health.map((each) => sinkOf({ store, settings, rules, feeds }, each, counters, caller))),
      readMinutes(store, now, MINUTES_PER_DAY),
    ]);
    const charts = {
      hour: chartOf(minutes, now, 60, 1),
      day: chartOf(minutes, now, MINUTES_PER_DAY / MINUTES_PER_DAY_STEP, MINUTES_PER_DAY_STEP),
    };
    const about = { now: isoOf(now), instance: settings.instance, version: VERSION };
    return {
      ...assessment,
      ...about,
      sources,
      routes: routesOf(settings, rules, counters),
      sinks: sinks.map((each) => ({
        ...each,
        hasProblem: assessment.problems.some(({ code, name }) => name === each.name && kindNamedBy(code) === 'sink'),
      })),
      charts,
      nodes,
      memory,
      alarms: openAlarms,
    };
  },
});

export const listAlarms = operation({
  method: 'GET',
  path: '/alarms',
  summary: 'The alarms that have had no all-clear yet, oldest first',
  input: z.object({}),
  output: overviewSchema.pick({ alarms: true }),
  run: async ({ alarms }) => ({ alarms: await alarms.open() }),
});
