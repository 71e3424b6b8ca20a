import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A private authority (`caPath`), and a server's `key` and `cert` from it for loopback and `*.weiche.test`. */
export function createCertificates() {
  const folder = mkdtempSync(join(tmpdir(), 'weiche-ca-'));
  const issue = (name: string, options: string) => {
    const request = 'req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1';
    const command = `${request} -subj /CN=${name} -keyout ${name}.key -out ${name}.pem ${options}`;
    execFileSync('openssl', command.trim().split(' '), { cwd: folder, stdio: 'pipe' });
  };
  issue('ca', '');
  issue('server', '-CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:localhost,DNS:*.weiche.test,IP:127.0.0.1');
  const read = (name: string) => readFileSync(join(folder, name), 'utf8');
  return {
    caPath: join(folder, 'ca.pem'),
    key: read('server.key'),
    cert: read('server.pem'),
    remove: () => rmSync(folder, { recursive: true }),
  };
}
