import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import {
  assertAccessible,
  configMap,
  eventually,
  openDashboard,
  ownedBy,
  pod,
  startServer,
  temporaryFolder,
} from './support/index.mjs';

test('the graph folds like siblings, changes live, pans and zooms', async (t) => {
  const server = await startServer(t);
  const { api } = server;
  const root = await api.create(configMap('root'));
  const metadata = { ...ownedBy(root, { controller: true }), finalizers: ['example.com/hold'] };
  for (let index = 10; index < 40; index++) await api.create(configMap(`leaf-${index}`, metadata));
  const page = await openDashboard(t, server, '/graph');
  const graph = page.getByRole('group', { name: 'Owner graph' });
  await graph.getByRole('button', { name: '30 × ConfigMap' }).waitFor();

  await api.delete(configMap('leaf-20'));
  await graph.getByRole('link', { name: 'leaf-20: Terminating' }).waitFor();
  await graph.getByRole('button', { name: '29 × ConfigMap' }).click();
  await graph.getByRole('link', { name: 'leaf-11' }).waitFor();
  await page.getByRole('button', { name: 'Fold again' }).click();
  await graph.getByRole('button', { name: '29 × ConfigMap' }).waitFor();

  const node = graph.getByRole('link', { name: 'default/root' });
  const before = await node.boundingBox();
  await page.mouse.move(before.x + 20, before.y + 20);
  await page.mouse.down();
  await page.mouse.move(before.x + 70, before.y + 120, { steps: 4 });
  await page.mouse.up();
  await eventually(async () => Math.round((await node.boundingBox()).y - before.y) === 100);
  await page.mouse.wheel(0, -100);
  await eventually(async () => (await node.boundingBox()).width > before.width);
  await page.getByRole('button', { name: 'Fit to view' }).click();
  await eventually(async () => assert.deepEqual(await node.boundingBox(), before));

  await node.click();
  await page.getByRole('heading', { level: 1, name: 'root' }).waitFor();
});

test('each sort of edge looks different, and not by colour alone', async (t) => {
  const file = join(temporaryFolder(t), 'edges.json');
  const [root, absent] = ['root', 'absent'].map((name) => configMap(name, { uid: name }));
  const doomed = configMap('doomed', { uid: 'doomed' });
  const items = [
    root,
    doomed,
    configMap('controlled', ownedBy(root, { controller: true })),
    configMap('owned', ownedBy(root)),
    configMap('blocking', ownedBy(root, { blockOwnerDeletion: true })),
    configMap('stray', ownedBy(absent)),
    configMap('left', { ...ownedBy(doomed), finalizers: ['example.com/hold'] }),
    pod('user', {}, { volumes: [{ name: 'config', configMap: { name: 'owned' } }] }),
  ];
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  const server = await startServer(t, ['serve', '--in-memory', '--load', file]);
  await server.api.delete(doomed);
  const page = await openDashboard(t, server, '/graph');
  await page.getByLabel('Show all that they use').check();
  const graph = page.getByRole('group', { name: 'Owner graph' });
  await graph.getByRole('img', { name: 'doomed: Gone' }).waitFor();
  await graph.getByRole('img', { name: 'absent: Cannot be looked up' }).waitFor();
  await graph.getByRole('link', { name: 'Pod default/user' }).waitFor();

  const looks = await graph.locator('.graph-edge').evaluateAll((edges) =>
    edges.map((edge) => {
      const { strokeWidth, strokeDasharray } = getComputedStyle(edge.querySelector('path'));
      return [strokeWidth, strokeDasharray, edge.querySelectorAll('path').length].join();
    }),
  );
  assert.equal(new Set(looks).size, 6);
  await assertAccessible(page);
});
