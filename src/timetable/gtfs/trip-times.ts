import { coded } from '../../events/wording/reasons.ts';
import type { CodedReason } from '../../platform/reason.ts';
import { clockTime, NO_TIME } from './calls.ts';
import type { Warnings } from './faults.ts';

const FILE = 'stop_times.txt';
/** Stop times are sorted and compared this many at a time, so that memory does not grow with their number. */
const BATCH = 200_000;

/** One row. Times are seconds of the service day, and a row with only one of the two gives it as both. */
export interface StopTime {
  line: number;
  sequence: number;
  arrival: number;
  departure: number;
  /** It has neither a time nor a window. */
  lacksTime: boolean;
}

/** The first or the last stop time of each trip. */
class TripEnds {
  private readonly ranks: Float64Array;
  /** Zero where it has a time or a window. */
  readonly linesWithoutTime: Int32Array;

  constructor(trips: number) {
    this.ranks = new Float64Array(trips).fill(-Infinity);
    this.linesWithoutTime = new Int32Array(trips);
  }

  has(trip: number): boolean {
    return this.ranks[trip] !== -Infinity;
  }

  /** Keeps the stop time with the highest rank. */
  offer(trip: number, rank: number, lineWithoutTime: number): void {
    if (rank <= (this.ranks[trip] ?? 0)) return;
    this.ranks[trip] = rank;
    this.linesWithoutTime[trip] = lineWithoutTime;
  }
}

/** Checks what spans the stop times of a trip, which may come in any order. */
export class TripTimes {
  private readonly first: TripEnds;
  private readonly last: TripEnds;
  private size = 0;
  /** Whether the batch has each trip's rows together and in sequence. Most feeds do, which saves sorting. */
  private isInOrder = true;
  private readonly trips: Int32Array;
  private readonly lines: Int32Array;
  private readonly sequences: Float64Array;
  private readonly arrivals: Int32Array;
  private readonly departures: Int32Array;

  constructor(
    tripCount: number,
    maxRows: number,
    private readonly warnings: Warnings,
  ) {
    this.first = new TripEnds(tripCount);
    this.last = new TripEnds(tripCount);
    // A batch ends between two trips if it can, so it has room to run over.
    const capacity = Math.min(2 * BATCH, maxRows);
    this.trips = new Int32Array(capacity);
    this.lines = new Int32Array(capacity);
    this.sequences = new Float64Array(capacity);
    this.arrivals = new Int32Array(capacity);
    this.departures = new Int32Array(capacity);
  }

  add(trip: number, { line, sequence, arrival, departure, lacksTime }: StopTime): void {
    const continuesTrip = this.size > 0 && trip === this.trips[this.size - 1];
    if (continuesTrip ? sequence < (this.sequences[this.size - 1] ?? 0) : this.first.has(trip)) this.isInOrder = false;
    if (this.size >= (continuesTrip ? 2 * BATCH : BATCH)) this.checkBatch();
    const lineWithoutTime = lacksTime ? line : 0;
    this.first.offer(trip, -sequence, lineWithoutTime);
    this.last.offer(trip, sequence, lineWithoutTime);
    const i = this.size++;
    this.trips[i] = trip;
    this.lines[i] = line;
    this.sequences[i] = sequence;
    this.arrivals[i] = arrival;
    this.departures[i] = departure;
  }

  /** `tripIds` in the order of their indexes. */
  finish(tripIds: Iterable<string>): void {
    this.checkBatch();
    let trip = 0;
    for (const id of tripIds) {
      const [first, last] = [this.first.linesWithoutTime[trip], this.last.linesWithoutTime[trip++]];
      const line = first || last;
      if (!line) continue;
      const fault = coded('end_without_time', { end: coded(first ? 'first_stop' : 'last_stop') });
      this.warn(line, fault, 'trip_id', id);
    }
  }

  private checkBatch(): void {
    const { trips, lines, sequences, arrivals, departures } = this;
    const byTripAndSequence = (a: number, b: number) =>
      (trips[a] ?? 0) - (trips[b] ?? 0) || (sequences[a] ?? 0) - (sequences[b] ?? 0);
    const order = this.isInOrder ? undefined : new Int32Array(this.size).map((_, i) => i).sort(byTripAndSequence);
    let [previous, latest] = [0, NO_TIME];
    for (let position = 0; position < this.size; position++) {
      const i = order?.[position] ?? position;
      const line = lines[i] ?? 0;
      const arrival = arrivals[i] ?? NO_TIME;
      const departure = departures[i] ?? NO_TIME;
      if (trips[i] !== trips[previous]) latest = NO_TIME;
      else if (position > 0 && sequences[i] === sequences[previous]) {
        this.warn(line, coded('twice_in_trip'), 'stop_sequence', String(sequences[i]));
      }
      previous = i;
      if (arrival === NO_TIME) continue;
      if (arrival < latest) {
        this.warn(line, coded('time_backwards', { time: clockTime(arrival), earlier: clockTime(latest) }));
      }
      if (departure < arrival)
        this.warn(line, coded('before_column', { column: 'arrival_time' }), 'departure_time', clockTime(departure));
      latest = departure;
    }
    this.size = 0;
    this.isInOrder = true;
  }

  private warn(line: number, fault: CodedReason, column?: string, value?: string): void {
    this.warnings.add({ file: FILE, line, column, value, fault });
  }
}
