export const NO_TIME = -1;
export const NO_PLACE = 0x7fffffff;
export const NO_PICKUP = 1;
export const NO_DROP_OFF = 2;

/** A row of `stop_times.txt`. Times are seconds of the service day; only a pickup window has an `until`. */
export interface Call {
  place: number;
  from: number;
  until: number;
  flags: number;
}

/** All calls in the order of trip and sequence. Those of trip `n` lie from `starts[n]` up to `starts[n + 1]`. */
export interface PackedCalls {
  starts: Int32Array;
  places: Int32Array;
  froms: Int32Array;
  untils: Int32Array;
  flags: Uint8Array;
}

function columns(length: number): Omit<PackedCalls, 'starts'> {
  const [places, froms, untils] = [new Int32Array(length), new Int32Array(length), new Int32Array(length)];
  return { places, froms, untils, flags: new Uint8Array(length) };
}

/** Gathers calls in any order, up to a fixed number, which keeps memory independent of the feed's size. */
export class CallCollector {
  private count = 0;
  private readonly trips: Int32Array;
  private readonly sequences: Float64Array;
  private readonly calls: Omit<PackedCalls, 'starts'>;

  constructor(private readonly capacity: number) {
    this.trips = new Int32Array(capacity);
    this.sequences = new Float64Array(capacity);
    this.calls = columns(capacity);
  }

  add(trip: number, sequence: number, call: Call): void {
    const i = this.count++;
    if (i >= this.capacity) return;
    this.trips[i] = trip;
    this.sequences[i] = sequence;
    this.calls.places[i] = call.place;
    this.calls.froms[i] = call.from;
    this.calls.untils[i] = call.until;
    this.calls.flags[i] = call.flags;
  }

  /** Undefined if there were too many. */
  pack(tripCount: number): PackedCalls | undefined {
    const { count, trips, sequences } = this;
    if (count > this.capacity) return undefined;
    const order = Array.from({ length: count }, (_, i) => i).sort(
      (a, b) => (trips[a] ?? 0) - (trips[b] ?? 0) || (sequences[a] ?? 0) - (sequences[b] ?? 0),
    );
    const packed = { starts: new Int32Array(tripCount + 1), ...columns(count) };
    for (const name of ['places', 'froms', 'untils', 'flags'] as const) {
      const column = this.calls[name];
      packed[name].set(order.map((i) => column[i] ?? 0));
    }
    for (let trip = 0, i = 0; trip <= tripCount; trip++) {
      while (i < count && (trips[order[i] ?? 0] ?? 0) < trip) i++;
      packed.starts[trip] = i;
    }
    return packed;
  }
}

export function callsOf({ starts, places, froms, untils, flags }: PackedCalls, trip: number): Call[] {
  const calls: Call[] = [];
  for (let i = starts[trip] ?? 0; i < (starts[trip + 1] ?? 0); i++) {
    calls.push({ place: places[i] ?? 0, from: froms[i] ?? 0, until: untils[i] ?? 0, flags: flags[i] ?? 0 });
  }
  return calls;
}
