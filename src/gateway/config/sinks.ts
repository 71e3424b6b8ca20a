import * as z from 'zod';
import { SINK_KINDS } from '../../delivery/sinks/registry.ts';
import type { Destination, Sink, SinkContext, SinkKind } from '../../delivery/sinks/sink.ts';
import { gtfs } from '../../timetable/sink/kind.ts';

const KINDS = [...SINK_KINDS, gtfs] as const;

type Schemas<Kinds> = { [Index in keyof Kinds]: Kinds[Index] extends { settings: infer Schema } ? Schema : never };

export const sinkSettings = z.discriminatedUnion(
  'type',
  KINDS.map((kind) => kind.settings) as unknown as Schemas<typeof KINDS>,
);

export type SinkSettings = z.output<typeof sinkSettings>;

function kindOf(settings: SinkSettings): SinkKind<z.ZodObject> {
  return KINDS.find((kind) => kind.settings.shape.type.value === settings.type) as SinkKind<z.ZodObject>;
}

export function destinationOf(settings: SinkSettings): Destination {
  return kindOf(settings).destination(settings);
}

export function openSink(settings: SinkSettings, context: SinkContext): Promise<Sink> {
  return kindOf(settings).open(settings, context);
}
