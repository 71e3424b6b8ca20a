import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { stringify } from 'yaml';
import { until } from '../support/until.ts';
import { runCli } from '../support/weiche.ts';

interface Setup {
  bin: string;
  configFile: string;
  config(name: string, reloads: number): object;
  env?: object;
}

/** One `weiche serve` through all its lives. It keeps the log's warnings only, since a campaign is long. */
export class GatewayNode {
  state: 'stopped' | 'running' | 'frozen' = 'stopped';
  freezes = 0;
  url = '';
  adminUrl: string | undefined;
  readonly complaints: string[] = [];
  /** Ends that nobody asked for, and stops that went wrong. */
  readonly mishaps: string[] = [];
  #child: ChildProcess | undefined;
  #reloads = 0;
  #isRetired = false;
  readonly #killAtExit = () => this.#child?.kill('SIGKILL');

  constructor(
    readonly name: string,
    readonly role: 'receiver' | 'worker' | undefined,
    private readonly setup: Setup,
  ) {}

  get pid(): number {
    return this.#child?.pid as number;
  }

  async start(): Promise<void> {
    if (this.#isRetired) throw new Error('the campaign is over');
    this.#configure();
    const args = [this.setup.bin, 'serve', '--config', this.setup.configFile];
    const env = { ...process.env, ...this.setup.env };
    const child = spawn(process.execPath, this.role ? [...args, '--role', this.role] : args, { env });
    this.#child = child;
    process.setMaxListeners(0).prependOnceListener('exit', this.#killAtExit);
    let errors = '';
    child.stderr.on('data', (chunk) => {
      errors = (errors + chunk).slice(-2000);
    });
    await new Promise<void>((resolve, reject) => {
      createInterface(child.stdout).on('line', (line) => {
        if (/"level":("(warn|error|fatal)"|[456]0)/.test(line)) this.complaints.push(line);
        if (line.includes('configuration reloaded')) this.#reloads++;
        if (!line.includes('Weiche is ready')) return;
        ({ url: this.url, dashboard: this.adminUrl } = JSON.parse(line));
        this.state = 'running';
        resolve();
      });
      child.on('close', (code, signal) => {
        const end = `${this.name} ended with ${signal ?? code}: ${errors}`;
        if (this.#child === child && this.state !== 'stopped') this.mishaps.push(end);
        reject(new Error(end));
      });
    });
  }

  async stop(signal: 'SIGTERM' | 'SIGKILL'): Promise<void> {
    const child = this.#child;
    this.state = 'stopped';
    if (child?.kill(signal)) {
      const impatience = setTimeout(this.#killAtExit, 35_000);
      const [code] = await once(child, 'exit');
      clearTimeout(impatience);
      if (signal === 'SIGTERM' && code !== 0) this.mishaps.push(`${this.name} answered SIGTERM with status ${code}`);
    }
    process.off('exit', this.#killAtExit);
  }

  /** A fault that is still under way cannot start it again. */
  retire(): Promise<void> {
    this.#isRetired = true;
    return this.stop('SIGKILL');
  }

  freeze(): void {
    this.state = 'frozen';
    this.freezes++;
    this.#child?.kill('SIGSTOP');
  }

  thaw(): void {
    this.#child?.kill('SIGCONT');
    this.state = 'running';
  }

  async reload(): Promise<void> {
    const before = this.#reloads;
    this.#configure();
    this.#child?.kill('SIGHUP');
    await until(`${this.name} to reload`, () => this.#reloads > before);
  }

  /** Runs `weiche` with this node's configuration, until it succeeds: a killed node keeps a restore off for 15 s. */
  async command(...args: string[]): Promise<void> {
    const { bin, configFile, env } = this.setup;
    const attempt = async () => {
      const { code, stderr } = await runCli([...args, '--config', configFile], { bin, env });
      if (code !== 0) throw new Error(stderr);
      return true;
    };
    await until(`weiche ${args[0]}`, attempt, 60_000);
  }

  #configure(): void {
    const config = this.setup.config(this.name, this.#reloads);
    writeFileSync(this.setup.configFile, stringify(config, { aliasDuplicateObjects: false }));
  }
}
