import { randomUUID } from 'node:crypto';
import type { RequestListener } from 'node:http';
import { hostname } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import { Boards } from '../bookings/boards/boards.ts';
import { serveConfirmation } from '../bookings/confirmations/page.ts';
import { BodyBudget } from '../intake/body-budget.ts';
import { publicApp } from '../intake/public-app.ts';
import { readinessProbe } from '../intake/readiness.ts';
import { Receiver } from '../intake/receiver.ts';
import { refusalReporter } from '../intake/refusals.ts';
import { Uploads } from '../intake/uploads.ts';
import { UserError } from '../platform/errors.ts';
import type { Logger } from '../platform/log.ts';
import { VERSION } from '../platform/package.ts';
import { every, ifInTime, ROUTINE_CHECK_MS } from '../platform/timers.ts';
import { NODE_REPORT_MS, type NodeReport, removeNode, reportNode } from '../store/monitoring/nodes.ts';
import { logFailure } from '../store/redis/failures.ts';
import { refuseNewerFormat } from '../store/store.ts';
import { serveFeed } from '../timetable/feeds/serve-feed.ts';
import { certificateFiles, redisCertificateFiles } from './config/certificate-files.ts';
import { changedFiles, hashFiles, type LoadedFiles } from './config/loaded-files.ts';
import type { Config } from './config/schema.ts';
import { type Core, openCore } from './core.ts';
import { Listener, readCertificate } from './listener.ts';
import { createServices, type Services } from './services.ts';
import { WorkerRole } from './worker.ts';

/** The worker starts once the store has answered. */
const FIRST_STORE_CHECK_MS = 1000;
const FIRST_REPORT_MS = 1000;
/** How long a stop or reload waits for deliveries in flight. Whatever a stop cuts off is sent again later. */
const MAX_STOP_MS = 20_000;
/** How long a stop waits for Redis to take note of it. */
const MAX_DEREGISTER_MS = 1500;

export interface GatewayOptions {
  roles: NodeReport['roles'];
  /** Whether to open the listeners. A node that only works has them just for health checks and the dashboard. */
  listens: boolean;
  /** Makes the handler of the admin listener. `services` gives those of the configuration in force. */
  adminApp(services: () => Services): Promise<RequestListener>;
  log: Logger;
  /** Called when the gateway cannot go on and should be stopped. */
  onFatal(error: UserError): void;
}

/** What a reload cannot change. */
function fixedSettings({ listen, admin, tls, redis, dataDir, instance }: Config): Record<string, unknown> {
  return { listen, 'admin.listen': admin.listen, tls: !tls, 'admin.tls': !admin.tls, redis, dataDir, instance };
}

/** One running node: starts, reloads and stops the services, the listeners and the worker role in order. */
export class Gateway {
  #services: Services;
  #boards: Boards;
  #webhooks: Receiver | undefined;
  #worker: WorkerRole | undefined;
  #public: Listener | undefined;
  #admin: Listener | undefined;
  #isFormatChecked = false;
  #isStopping = false;
  #redisCertificates: LoadedFiles = {};
  #certificates: LoadedFiles = {};
  #changedFiles: string[] = [];
  readonly #stopChecks: (() => Promise<void>)[] = [];
  readonly #nodeId = randomUUID();
  readonly #startedAt = new Date().toISOString();
  readonly #uploads = new Uploads();
  readonly #bodies = new BodyBudget();
  readonly #reportRefusal;

  private constructor(
    private readonly core: Core,
    config: Config,
    private readonly options: GatewayOptions,
  ) {
    this.#reportRefusal = refusalReporter(core.store, core.log);
    this.#services = createServices(core, config);
    this.#boards = new Boards(this.#services);
  }

  static async start(config: Config, options: GatewayOptions): Promise<Gateway> {
    let gateway: Gateway | undefined;
    const core = await openCore(() => gateway?.config ?? config, 'start', options.log);
    try {
      gateway = new Gateway(core, config, options);
      await gateway.#start();
      return gateway;
    } catch (error) {
      await (gateway ? gateway.stop() : core.redis.close());
      throw error;
    }
  }

  get config(): Config {
    return this.#services.settings;
  }

  get urls(): { public?: string; admin?: string } {
    return { public: this.#public?.url, admin: this.#admin?.url };
  }

  async #start(): Promise<void> {
    const { budget, log } = this.core;
    const { listens } = this.options;
    void this.core.redis.failure?.then(this.options.onFatal);
    this.#redisCertificates = await hashFiles(redisCertificateFiles(this.config));
    this.#certificates = await hashFiles(certificateFiles(this.config));
    await this.#services.rides.load();
    this.#switchTo(this.#services);
    if (listens) await this.#listen();

    const logAs = (message: string) => (error: Error) => logFailure(log, message, error);
    const storeCheckMs = () => (this.#isFormatChecked ? ROUTINE_CHECK_MS : FIRST_STORE_CHECK_MS);
    this.#stopChecks.push(
      every(ROUTINE_CHECK_MS, () => this.#checkFiles(), logAs("the configuration's files could not be checked")),
      every(storeCheckMs, () => this.#checkStore(), logAs('the store could not be checked')),
      every(ROUTINE_CHECK_MS, () => budget.check(), logAs("the store's memory could not be checked")),
    );
    // A command that follows the start at once must find this node. Without Redis, the start goes on all the same.
    await this.core.redis.whenReady(this.core.store.redis, FIRST_REPORT_MS);
    const registered = new Promise<void>((resolve) => {
      const report = () => this.#reportNode().finally(resolve);
      this.#stopChecks.push(every(NODE_REPORT_MS, report, logAs('this node could not be registered')));
    });
    await ifInTime(FIRST_REPORT_MS, registered);
  }

  /** An empty store must be noticed before the worker writes to it. */
  async #checkStore(): Promise<void> {
    await this.core.identity.check();
    await this.#startWorkerOnceFormatIsChecked();
    await this.core.identity.save();
  }

  /** Redis may be reachable only after the start, and no task may touch a store of a newer format. Commits check it too. */
  async #startWorkerOnceFormatIsChecked(): Promise<void> {
    if (this.#isFormatChecked) return;
    try {
      await refuseNewerFormat(this.core.store);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return this.options.onFatal(error);
    }
    this.#isFormatChecked = true;
    if (this.#isStopping || !this.options.roles.includes('worker')) return;
    this.#worker = new WorkerRole(this.#services);
    await this.#worker.start(this.#services);
  }

  async #listen(): Promise<void> {
    const { committer, budget, log } = this.core;
    const app = publicApp(
      {
        webhooks: () => this.#webhooks,
        serveFeed: (context, file) => serveFeed(context, this.#services.feeds.servedAs(file)),
        serveBoard: (context) => this.#boards.serve(context),
        serveConfirmation: (context, token) => serveConfirmation(this.#services, context, token),
        whyNotReady: readinessProbe(committer, budget),
      },
      log,
    );
    this.#admin = await Listener.open(
      this.config.admin,
      'admin.listen',
      await this.options.adminApp(() => this.#services),
    );
    this.#public = await Listener.open(this.config, 'listen', app);
  }

  #switchTo(services: Services): void {
    this.#services = services;
    this.#boards = new Boards(services);
    this.#changedFiles = [];
    this.core.log.level = services.settings.logLevel;
    if (!this.options.roles.includes('receiver')) return;
    const { settings, rules, intake, store, committer, budget, log } = services;
    this.#webhooks = new Receiver({
      sources: settings.sources,
      rules,
      intake,
      store,
      committer,
      budget,
      log,
      uploads: this.#uploads,
      bodies: this.#bodies,
      reportRefusal: this.#reportRefusal,
    });
  }

  /** Apart from the node's report, so that a disk that hangs does not make the node look dead. */
  async #checkFiles(): Promise<void> {
    const { config } = this;
    const loaded = { ...config.files, ...this.#certificates, ...this.#redisCertificates };
    const changed = await ifInTime(ROUTINE_CHECK_MS, changedFiles(loaded));
    if (!changed || config !== this.config || isDeepStrictEqual(changed, this.#changedFiles)) return;
    this.#changedFiles = changed;
    await this.#reportNode();
  }

  #reportNode(): Promise<void> {
    const { config } = this;
    const { roles } = this.options;
    const node = { host: hostname(), pid: process.pid, roles, version: VERSION, startedAt: this.#startedAt };
    return reportNode(this.core.store, this.#nodeId, {
      ...node,
      rulesVersion: config.rulesVersion,
      changedFiles: this.#changedFiles,
    });
  }

  /** All that can fail comes before the switch, so a failure leaves the old configuration whole. */
  async reload(config: Config): Promise<void> {
    const [before, after] = [fixedSettings(this.config), fixedSettings(config)];
    const changed = Object.keys(before).filter((key) => !isDeepStrictEqual(before[key], after[key]));
    if (changed.length > 0) throw new UserError(`A change to \`${changed.join('`, `')}\` needs a restart.`, 2);
    // Hashed before they are read, so that a change in between counts as not loaded.
    const hashes = await hashFiles(certificateFiles(config));
    const certificates = await Promise.all([readCertificate(config.tls), readCertificate(config.admin.tls)]);
    const [previous, services] = [this.#services, createServices(this.core, config)];
    await services.rides.load();

    this.#certificates = hashes;
    this.#switchTo(services);
    this.#public?.renewCertificate(certificates[0]);
    this.#admin?.renewCertificate(certificates[1]);
    this.#reportNode().catch((error) => logFailure(this.core.log, 'this node could not be registered', error));
    await this.#retire(previous, this.#worker?.configure(services));
  }

  /** Deliveries in flight use the outbound connections, so those are closed last. */
  async #retire(services: Services, deliveries: Promise<void> | undefined): Promise<void> {
    const failed = (error: Error) => logFailure(this.core.log, 'background work could not be stopped', error);
    await ifInTime(
      MAX_STOP_MS,
      Promise.all(
        [deliveries, ...services.background.map((service) => service.stop())].map((work) => work?.catch(failed)),
      ),
    );
    await services.outbound.close();
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    await Promise.all([this.#public?.close(), this.#admin?.close()]);
    const failed = (error: Error) => logFailure(this.core.log, 'this node could not be deregistered', error);
    // Taking no more jobs comes first, so that other nodes get the tasks that are aborted here.
    const released = this.core.tasks.stopWorking().catch(failed);
    await this.#retire(this.#services, this.#worker?.stop());
    const deregister = async () => {
      await Promise.all([released, ...this.#stopChecks.map((stop) => stop())]);
      await this.core.identity.save();
      await removeNode(this.core.store, this.#nodeId);
    };
    await ifInTime(MAX_DEREGISTER_MS, deregister().catch(failed));
    await this.core.redis.close();
  }
}
