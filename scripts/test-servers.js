// Finds and installs the servers that the tests of the sinks start for themselves.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { install } from './set-up.js';
import { fail, root, run } from './steps.js';

/** Each program from conda-forge has a folder of its own in here. */
const CONDA_CACHE = join(root, 'node_modules/.cache/conda-forge');

const SERVERS = [
  { name: 'PostgreSQL', programs: ['initdb', 'postgres'], debian: 'postgresql' },
  { name: 'RabbitMQ', programs: ['rabbitmq-server', 'epmd'], debian: 'rabbitmq-server' },
  { name: 'Mosquitto', programs: ['mosquitto', 'mosquitto_passwd'], debian: 'mosquitto' },
];

/**
 * Debian keeps these programs off an ordinary user's PATH. Its folders come first, because the `rabbitmq-server` on
 * root's PATH is a wrapper that runs the system's own server.
 */
export function findProgram(program) {
  const postgres = '/usr/lib/postgresql';
  const versions = existsSync(postgres) ? readdirSync(postgres).sort((a, b) => b - a) : [];
  const folders = [
    ...versions.map((version) => join(postgres, version, 'bin')),
    '/usr/lib/rabbitmq/bin',
    ...(process.env.PATH ?? '').split(delimiter),
    '/usr/sbin',
    join(CONDA_CACHE, program, 'bin'),
  ];
  return folders.map((folder) => join(folder, program)).find(existsSync);
}

/** The path of a program that Debian lacks. It is installed for this project alone, without `sudo`. */
export function fromCondaForge(program, condaPackage = program) {
  const folder = join(CONDA_CACHE, program);
  const path = join(folder, 'bin', program);
  if (existsSync(path)) return path;
  const micromamba = findProgram('micromamba');
  if (!micromamba) fail(`The tests need ${condaPackage} from conda-forge. Put micromamba on PATH, then try again.`);
  console.error(`Installing ${condaPackage} from conda-forge …`);
  // An install that was interrupted leaves a folder that micromamba refuses.
  rmSync(folder, { recursive: true, force: true });
  run(micromamba, ['create', '-y', '--quiet', '-p', folder, '--override-channels', '-c', 'conda-forge', condaPackage]);
  return path;
}

async function setUpFromDebian() {
  const missing = SERVERS.filter(({ programs }) => !programs.every(findProgram));
  if (missing.length === 0) return;
  const names = missing.map(({ name }) => name).join(', ');
  if (!findProgram('apt-get')) {
    const programs = missing.flatMap((server) => server.programs).join(', ');
    fail(`The tests need ${names}. Install what is missing so that these are on PATH, then try again: ${programs}`);
  }
  const sudo = process.getuid() === 0 ? '' : 'sudo ';
  const packages = missing.map(({ debian }) => debian).join(' ');
  const steps = ['apt-get update', `apt-get install -y --no-install-recommends ${packages}`];
  // Debian starts a server as soon as it is installed, and RabbitMQ's listens on every address.
  if (existsSync('/run/systemd/system')) {
    const erlang = packages.includes('rabbitmq') && !findProgram('epmd') ? ' epmd.socket epmd.service' : '';
    steps.push(`systemctl disable --now ${packages}${erlang}`);
  }
  await install(names, steps.map((step) => sudo + step).join(' && '));
}

export async function setUpTestServers() {
  await setUpFromDebian();
  if (!findProgram('ntfy')) fromCondaForge('ntfy');
}
