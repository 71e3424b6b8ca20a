import { X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { stat, statfs } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { checkWritable } from '../../delivery/sinks/file.ts';
import { formatDiagnostic } from '../../gateway/config/diagnostic.ts';
import type { Config } from '../../gateway/config/schema.ts';
import { readCertificate } from '../../gateway/listener.ts';
import { type SourceSettings, senderOf } from '../../intake/sources/registry.ts';
import { TRIAL_SECRET_PREFIX } from '../../platform/config-values.ts';
import { errorCode } from '../../platform/errors.ts';
import { formatSize, MEGABYTE } from '../../platform/format.ts';
import { DAY_MS } from '../../platform/time-units.ts';
import { CHECK_THE_DISK, type Check, failed, ok, warning } from './check.ts';

const MIN_FREE_BYTES = 100 * MEGABYTE;
const LITTLE_FREE_BYTES = 1024 * MEGABYTE;
const RENEW_WITHIN_MS = 14 * DAY_MS;
/** The type that Linux gives a file system in memory. */
const TMPFS = 0x01021994;

export function configurationCheck({ file, baseDir, warnings }: Config): Check {
  return {
    name: 'configuration',
    ifSilent: CHECK_THE_DISK,
    async *run() {
      yield ok(`${file} is valid.`);
      for (const diagnostic of warnings) yield warning(formatDiagnostic({ ...diagnostic, severity: 'error' }));
      const dotenv = join(baseDir, '.env');
      if (existsSync(dotenv) && (await stat(dotenv)).mode & 0o004) {
        yield warning(`Every user may read ${dotenv}. Close it with chmod 600.`);
      }
    },
  };
}

const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)));

/** Creates nothing: doctor may run as another user than the gateway. */
export function dataDirCheck({ dataDir }: Config): Check {
  return {
    name: 'dataDir',
    ifSilent: CHECK_THE_DISK,
    async *run() {
      try {
        await checkWritable(`${dataDir}/`, 'folder');
      } catch (error) {
        return yield failed(`Cannot write ${dataDir} (${errorCode(error)}). Name a folder that Weiche's user owns.`);
      }
      const { bavail, bsize, type } = await statfs(nearestExisting(dataDir));
      const free = bavail * bsize;
      const room = `${dataDir} can be written, with ${formatSize(free)} free.`;
      if (free >= LITTLE_FREE_BYTES) yield ok(room);
      else yield (free < MIN_FREE_BYTES ? failed : warning)(`${room} Make room: a full disk stops the gateway.`);
      if (type === TMPFS) yield warning(`${dataDir} is in memory (tmpfs) and is lost on a reboot. Put it on a disk.`);
    },
  };
}

export function certificateCheck(name: string, tls: Config['tls']): Check {
  return {
    name,
    ifSilent: CHECK_THE_DISK,
    async *run() {
      const pair = await readCertificate(tls);
      if (!pair) return;
      const { validFrom, validTo } = new X509Certificate(pair.cert);
      const [from, until] = [new Date(validFrom), new Date(validTo)];
      const leftMs = until.getTime() - Date.now();
      const renew = 'Renew it, then send the gateway SIGHUP.';
      if (leftMs < 0) yield failed(`The certificate expired on ${until.toISOString()}. ${renew}`);
      else if (from > new Date())
        yield failed(`The certificate is valid only from ${from.toISOString()}. Check the clock.`);
      else if (leftMs < RENEW_WITHIN_MS) yield warning(`The certificate expires on ${until.toISOString()}. ${renew}`);
      else yield ok(`The certificate fits its key, and is valid until ${until.toISOString()}.`);
    },
  };
}

export function secretCheck(source: string, settings: SourceSettings): Check {
  const { secret } = settings;
  const { title, doubtAbout } = senderOf(settings);
  const doubt = doubtAbout && secret.map(doubtAbout).find(Boolean);
  const advice = `Put the one that ${title} showed for this webhook into the source's \`secret\`, or into its variable in .env.`;
  return {
    name: `source ${source}`,
    *run() {
      if (secret.length === 0) yield failed(`It has no secret, and answers 503. ${advice}`);
      else if (secret.every((each) => each.startsWith(TRIAL_SECRET_PREFIX))) {
        yield warning(`It has only a trial secret, so real webhooks are refused. ${advice}`);
      } else if (doubt) yield warning(`Check its secret. ${doubt}`);
      else yield ok('It has a secret. Only a real webhook can show that it is the right one.');
    },
  };
}
