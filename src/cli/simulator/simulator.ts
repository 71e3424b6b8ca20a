import { ApiServer } from './api-server.ts';
import type { Booking, BookingHistory } from './booking.ts';
import { createDistrict, type District, gtfsZip, serviceDay } from './district.ts';
import { Random } from './random.ts';
import { WebhookSender, type WebhookSettings } from './webhook-sender.ts';

export interface SimulatorOptions {
  seed?: number;
  port?: number;
  /** Goes before the id of each booking. */
  idPrefix?: string;
  key?: string;
  rateLimit?: { burst: number; perSecond: number };
  webhooks?: Partial<WebhookSettings>;
}

/** With `webhook: false`, the event happens but is not announced. */
type WebhookOption = { webhook?: boolean };

const ID_CHARACTERS = [...'23456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnpqrstuvwxyz'];

/**
 * RufBusle as its documentation describes it, on loopback. This folder imports nothing from the rest of Weiche,
 * so that a misreading there is not repeated here.
 */
export class Simulator {
  /** The truth: every booking as it is now. */
  readonly bookings = new Map<string, Booking>();
  readonly histories: BookingHistory[] = [];
  readonly district = createDistrict(Date.now());
  readonly key: string;
  readonly api: ApiServer;
  readonly webhooks: WebhookSender;
  /** How far RufBusle's clock is ahead. It shows in `occurredAt`, `createdAt` and signatures. */
  clockOffsetMs = 0;
  /** What gtfs.zip answers: any bytes, or undefined for no active timetable. */
  feed: Promise<Buffer> | undefined = gtfsZip(this.district);
  private readonly random: Random;
  private readonly idPrefix: string;
  private readonly historyOf = new Map<string, BookingHistory>();
  private readonly lastEventAt = new Map<string, number>();
  private readonly tomorrow = serviceDay(Date.now(), 1);

  static async start(options: SimulatorOptions = {}): Promise<Simulator> {
    const simulator = new Simulator(options);
    await simulator.api.listen(options.port);
    return simulator;
  }

  private constructor({ seed = 1, idPrefix = '', key = 'simulator-key', rateLimit, webhooks = {} }: SimulatorOptions) {
    this.key = key;
    this.idPrefix = idPrefix;
    this.random = new Random(seed);
    this.api = new ApiServer(this, key, rateLimit);
    this.webhooks = new WebhookSender(webhooks, new Random(`${seed}/webhooks`), () => this.now());
  }

  /** Books a ride. What is not given is drawn from the district, for the day after the simulator's start. */
  book(given: Partial<Booking> = {}, { webhook = true }: WebhookOption = {}): Booking {
    const { random, district } = this;
    const trip = district.trips.find(({ id }) => id === given.tripId) ?? random.pick(district.trips);
    const boarding = random.below(trip.stopIds.length - 1);
    const booking: Booking = {
      id: `${this.idPrefix}bkg_${Array.from({ length: 9 }, () => random.pick(ID_CHARACTERS)).join('')}`,
      tripId: trip.id,
      rideDate: this.tomorrow,
      boardingStopId: trip.stopIds[boarding] ?? '',
      alightingStopId: random.pick(trip.stopIds.slice(boarding + 1)),
      seats: random.pick([1, 1, 1, 2, 2, 3]),
      wheelchairUsers: random.chance(0.08) ? 1 : 0,
      status: 'SCHEDULED',
      canceled: false,
      transportMode: district.lines.find(({ name }) => name === trip.line)?.transportMode ?? 'BUS',
      source: 'WEB',
      sourcePluginSlug: null,
      ...given,
    };
    if (this.bookings.has(booking.id)) throw new Error(`${booking.id} is already booked`);
    return this.record(booking, webhook && 'booking.created');
  }

  /** RufBusle has no webhook for this. */
  change(id: string, fields: Partial<Omit<Booking, 'id'>>): Booking {
    return this.update(id, fields, false);
  }

  cancel(id: string, { webhook = true }: WebhookOption = {}): Booking {
    return this.update(id, { canceled: true }, webhook && 'booking.canceled');
  }

  complete(id: string, { webhook = true }: WebhookOption = {}): Booking {
    return this.update(id, { status: 'COMPLETED' }, webhook && 'booking.completed');
  }

  noShow(id: string, { webhook = true }: WebhookOption = {}): Booking {
    return this.update(id, { status: 'NO_SHOW' }, webhook && 'booking.noshow');
  }

  /** Drops a booking from the API, without a webhook. */
  remove(id: string): void {
    this.bookings.delete(id);
    this.historyOf.get(id)?.versions.splice(0);
  }

  /** Publishes the district as `edit` leaves it. By default, the first trip starts five minutes later. */
  updateFeed(edit?: (district: District) => void, { webhook = true }: WebhookOption = {}): void {
    const [first] = this.district.trips;
    if (edit) edit(this.district);
    else if (first) first.startsAt += 5;
    this.feed = gtfsZip(this.district);
    if (webhook) this.webhooks.announce({ type: 'feed.updated', occurredAt: this.stamp('feed'), data: {} });
  }

  async close(): Promise<void> {
    await Promise.all([this.webhooks.close(), this.api.close()]);
  }

  private now(): number {
    return Date.now() + this.clockOffsetMs;
  }

  /** Two events of one subject never share a millisecond, however quickly they follow each other. */
  private stamp(subject: string): string {
    const at = Math.max(this.now(), (this.lastEventAt.get(subject) ?? 0) + 1);
    this.lastEventAt.set(subject, at);
    return new Date(at).toISOString();
  }

  private update(id: string, fields: Partial<Booking>, type: string | false): Booking {
    const booking = this.bookings.get(id);
    if (!booking) throw new Error(`there is no booking ${id}`);
    return this.record({ ...booking, ...fields }, type);
  }

  private record(booking: Booking, type: string | false): Booking {
    const occurredAt = this.stamp(booking.id);
    let history = this.historyOf.get(booking.id);
    if (!history) {
      history = { createdAt: occurredAt, versions: [] };
      this.historyOf.set(booking.id, history);
      this.histories.push(history);
    }
    history.versions.push({ at: performance.now(), booking });
    this.bookings.set(booking.id, booking);
    if (type) this.webhooks.announce({ type, occurredAt, data: booking });
    return booking;
  }
}
