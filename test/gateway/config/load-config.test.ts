import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { check } from '../../../src/cli/commands/check.ts';
import { loadConfig } from '../../../src/gateway/config/load-config.ts';
import { BASE, errorsOf, load, writeConfig } from './load.ts';

const DAY = 86_400_000;
const withSecret = (secret: string) => `sources:\n  m:\n    type: rufbusle\n    secret: ${secret}\n`;
const secretsOf = async (yaml: string | Buffer, files = {}) => (await load(yaml, files)).sources.m.secret;

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

describe('settings', () => {
  test('defaults stay on loopback, and paths start at the file', async () => {
    const config = await load(`${BASE}tls: { cert: c.pem, key: /k.pem }\nadmin:\n`);
    expect(config).toMatchObject({
      listen: { host: '127.0.0.1', port: 8080 },
      admin: { listen: { host: '127.0.0.1', port: 8081 } },
      dataDir: join(config.baseDir, 'data'),
      tls: { cert: join(config.baseDir, 'c.pem'), key: '/k.pem' },
      retention: 30 * DAY,
      personalDataRetention: 7 * DAY,
      instance: 'weiche',
      routes: [],
    });
    expect((await load('retention: 2d')).personalDataRetention).toBe(2 * DAY);
  });

  test.each([
    ['0', '127.0.0.1', 0],
    ['0.0.0.0:80', '0.0.0.0', 80],
    ['"[::1]:9000"', '::1', 9000],
    ['[::1]:9000', '::1', 9000],
    ['[::]:9000 # every address', '::', 9000],
    ['localhost:${PORT_UNSET:-81}', 'localhost', 81],
  ])('listen: %s', async (written, host, port) => {
    expect((await load(`listen: ${written}`)).listen).toEqual({ host, port });
  });

  test('anchors and merge keys work, and what an unused one holds is ignored', async () => {
    const { sinks } = await load(`x-file: &file { type: file, path: a, overtaken: deliver }
x-unused: \${NEVER_SET}
sinks: { one: *file, two: { <<: *file, path: b } }`);
    expect(sinks).toMatchObject({ one: { path: 'a' }, two: { path: 'b', overtaken: 'deliver' } });
  });
});

describe('variables', () => {
  test.each([
    ['${ONE}', ['a: [b] #c ${TWO}']],
    ['[${TWO}, ${UNSET:-x,y}, ${UNSET:-}]', ['2', 'x,y']],
    ['${EMPTY:-fallback}', ['fallback']],
    ['${UNSET:-}', []],
    ['pre-${TWO}-$${TWO}-$$-$', ['pre-2-${TWO}-$$-$']],
    ['${file:mounted}', ['from a file']],
    ['0123', ['0123']],
    ['ab#cd', ['ab#cd']],
  ])('secret: %s', async (written, expected) => {
    vi.stubEnv('ONE', 'a: [b] #c ${TWO}');
    const files = { '.env': 'ONE=loses\nTWO=2\nEMPTY=', mounted: '\uFEFFfrom a file\r\n' };
    expect(await secretsOf(withSecret(written), files)).toEqual(expected);
  });

  test('an optional variable leaves its key out, but never widens a route', async () => {
    expect((await load('redis: ${UNSET:-}')).redis).toBeUndefined();
    expect(await errorsOf(`${BASE}  - { name: a, to: archive, when: \${UNSET:-} }`)).toEqual([
      '8: routes[0].when: must not be empty',
    ]);
  });

  test.each(['when', 'from'])('an optional variable never widens an operator by leaving out its %s', async (key) => {
    const operators = `operators:\n  - { name: taxi, to: dispatch, ${key}: \${UNSET:-} }`;
    expect(await errorsOf(`${BASE}${operators}`)).toEqual([expect.stringContaining(`operators[0].${key}`)]);
  });

  test.each([
    ['\uFEFFS=grün\r\nT=1\r\n', 'grün'],
    ['export S = \t abc  ', 'abc'],
    ['S=" abc "', 'abc'],
    ['S=ab#cd#', 'ab#cd#'],
    ['S=#ab', '#ab'],
    ['S=ab#cd # a comment', 'ab#cd'],
    ["S='ab #cd' # it's a comment", 'ab #cd'],
    ['S=a$b${c}$$', 'a$b${c}$$'],
    ['S=YQ==', 'YQ=='],
  ])('.env %j', async (dotenv, expected) => {
    expect(await secretsOf(withSecret('${S}'), { '.env': dotenv })).toEqual([expected]);
  });

  test('a reload sees a changed .env, and only libraries’ variables reach the process', async () => {
    vi.stubEnv('AWS_PROFILE', undefined);
    vi.stubEnv('AWS_REGION', 'real');
    const file = writeConfig(withSecret('["${S}", "${AWS_PROFILE:-}"]'));
    const reload = async (dotenv: string) => {
      writeFileSync(join(dirname(file), '.env'), dotenv);
      return (await loadConfig(file)).sources.m.secret;
    };
    expect(await reload('S=1\nAWS_PROFILE=a\nAWS_REGION=file')).toEqual(['1', 'a']);
    expect([process.env.S, process.env.AWS_PROFILE, process.env.AWS_REGION]).toEqual([undefined, 'a', 'real']);
    expect(await reload('S=2\nAWS_PROFILE=b')).toEqual(['2', 'b']);
    await expect(reload('AWS_PROFILE=c')).rejects.toThrow('S is not set');
    expect(process.env.AWS_PROFILE).toBe('b');
    await reload('S=3');
    expect(process.env.AWS_PROFILE).toBeUndefined();
  });
});

describe('files as people save them', () => {
  const clean = `# Grüße\n${withSecret('grün')}`;

  test.each([
    ['a BOM and CRLF', `\uFEFF${clean.replaceAll('\n', '\r\n')}`],
    ['CR', clean.replaceAll('\n', '\r')],
    ['stray blanks', clean.replaceAll('\n', ' \t\n').replaceAll(': g', ':\tg')],
  ])('%s', async (_name, text) => expect(await secretsOf(text)).toEqual(['grün']));

  test.each([
    [Buffer.from(`\uFEFF${clean}`, 'utf16le'), /^1: .*UTF-16.*save it as UTF-8/],
    [Buffer.from('listen: 80', 'utf16le'), /^1: .*UTF-16/],
    [Buffer.from(clean, 'latin1'), /^1: .*Windows-1252/],
    [clean.replace('  m', '\tm'), /^3: .*tab/],
    [clean.replace('  m', '\u00A0\u00A0m'), /^3: .*no-break/],
    [clean.replace('type: ', 'type:\u00A0'), /^4: .*no-break/],
    [withSecret('“abc”'), /^4: .*typographic quotes/],
    ['', /^1: expected the keys/],
    ['a: &a [*a]', /inside itself/],
    ['#'.repeat(2 ** 20 + 1), /larger than 1 MiB/],
  ])('names the cause (%#)', async (content, cause) => expect((await errorsOf(content))[0]).toMatch(cause));

  test('typographic quotes in .env are named, without the secret', async () => {
    expect(await errorsOf(withSecret('${S}'), { '.env': 'S=„whsec_abc“' })).toEqual([
      "4: sources.m.secret: the typographic quotes around S's value would be part of it; use plain ones",
    ]);
  });

  test('a .env in UTF-16 is named', async () => {
    const files = { '.env': Buffer.from('\uFEFFS=1', 'utf16le') };
    await expect(load(clean, files)).rejects.toThrow(/\.env:1:1: .*UTF-16/);
  });
});

describe('weiche check', () => {
  test('prints warnings and a summary, or JSON', async () => {
    const log = vi.spyOn(console, 'log').mockImplementation(() => {});
    const config = writeConfig(`${BASE}  - { name: all, to: archive }`);
    await check({ config });
    expect(log.mock.calls.flat()).toEqual([
      `${config}:6:3: warning: sinks.dispatch: no route reaches this sink`,
      `${config} is valid: 2 sources, 2 sinks, 1 route, 1 warning.`,
    ]);
    await expect(check({ config: writeConfig('\nlistn: 1'), json: true })).rejects.toMatchObject({ exitCode: 2 });
    expect(JSON.parse(log.mock.lastCall?.[0])).toMatchObject({ valid: false, problems: [{ line: 2, column: 1 }] });
  });
});
