import { randomUUID } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { FIRST_KIND, writeLines } from '../../../src/admin/backup/backup-file.ts';
import { DAY_MS } from '../../../src/platform/time-units.ts';

test('a backup removes what a killed one of its name has left, and nothing else', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'weiche-drafts-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const draftOf = (name: string) => `${name}.${randomUUID()}.partial`;
  const [abandoned, inProgress] = [draftOf('a.backup'), draftOf('a.backup')];
  const others = [draftOf('b.backup'), 'a.backup.mine.partial'];
  for (const name of [abandoned, inProgress, ...others]) writeFileSync(join(folder, name), '');
  const yesterday = new Date(Date.now() - DAY_MS);
  for (const name of [abandoned, ...others]) utimesSync(join(folder, name), yesterday, yesterday);

  await writeLines(join(folder, 'a.backup'), Readable.from([{ kind: FIRST_KIND, content: Buffer.from('{}') }]));

  expect(readdirSync(folder).sort()).toEqual(['a.backup', inProgress, ...others].sort());
});
