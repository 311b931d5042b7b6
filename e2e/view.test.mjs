import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { call, exported, gracewatch, link, secret, target, untilRow } from './real/helpers.mjs';
import { STUCK_CLUSTER, configMap, openDashboard, startServer, temporaryFolder } from './support/index.mjs';

test('a dump is shown as it is, with the clock stopped and no way to write', async (t) => {
  const server = await startServer(t, ['view', STUCK_CLUSTER]);
  const page = await openDashboard(t, server, '/objects?q=stranded');
  await link(page, 'stranded').waitFor();
  await page.getByRole('banner').getByText('read-only').waitFor();

  const lines = await exported(server);
  assert.match(lines.at(-1).time, /^2026-12-25T06:2/);
  const stranded = lines.find(({ object }) => object?.metadata.name === 'stranded').object;
  assert.equal((await call(server, '/api/action', { action: 'delete', target: target(stranded), grace: 0 })).code, 403);
  assert.equal((await call(server, '/api/edit', { yaml: JSON.stringify(stranded), dryRun: false })).code, 403);
  await page.goto('/health');
  await page.getByText('Files may hold any part of a cluster').waitFor();
});

test('an exported time range opens again with the same timeline', async (t) => {
  const source = await startServer(t);
  const before = await source.api.create(configMap('before'));
  await source.api.create(secret('keys', 'default', 'hunter2'));
  await source.api.patch(before, { data: { changed: 'yes' } });
  await source.api.delete(before);
  await untilRow(source, { type: 'DELETED', name: 'before' });
  const file = join(temporaryFolder(t), 'range.jsonl');
  const { text } = await call(source, '/api/export');
  assert.doesNotMatch(text, new RegExp(`hunter2|${btoa('hunter2')}`));
  writeFileSync(file, text);

  const server = await startServer(t, ['view', file]);
  assert.deepEqual(await exported(server), text.trim().split('\n').map((line) => JSON.parse(line)));
  const page = await openDashboard(t, server, '/timeline');
  await page.getByRole('main').getByText('before').first().waitFor();
});

test('a file that cannot be shown is an error with its place and cause', async (t) => {
  const file = join(temporaryFolder(t), 'pods.yaml');
  for (const [text, expected] of [['# nothing\n---\n', /no objects in pods.yaml/], ['\nkind: Pod', /pods.yaml, line 2: .*apiVersion/]]) {
    writeFileSync(file, text);
    const { code, stderr } = await gracewatch(['view', file, '--listen', '127.0.0.1:0']);
    assert.equal(code, 1);
    assert.match(stderr, expected);
  }
});
