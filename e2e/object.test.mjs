import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  assertAccessible,
  configMap,
  eventually,
  openDashboard,
  ownedBy,
  pod,
  startServer,
} from './support/index.mjs';

test("an object's page shows its relations, follows changes, and outlives it", async (t) => {
  const server = await startServer(t);
  const { api } = server;
  const owner = await api.create(configMap('owner'));
  const settings = await api.create(configMap('settings'));
  const volumes = ['settings', 'missing'].map((name) => ({ name, configMap: { name } }));
  const metadata = { ...ownedBy(owner, { controller: true }), finalizers: ['example.com/hold'] };
  const web = await api.create(pod('web', metadata, { volumes, schedulerName: 'none' }));
  const permissions = ['clipboard-read', 'clipboard-write'];
  const page = await openDashboard(t, server, '/objects/default/configmap/settings', { permissions });
  const group = (name) => page.getByRole('list', { name, exact: true });

  await group('Used by').getByRole('link', { name: 'web' }).click();
  await group('Owners').getByText('ConfigMap · controller').waitFor();
  await group('Uses').getByRole('listitem').filter({ hasText: 'missing' }).getByText('Not found').waitFor();
  await page.locator('code', { hasText: 'example.com/hold' }).waitFor();

  const conditions = [{ type: 'example.com/Warm', status: 'False', reason: 'StillCold' }];
  await api.patch(web, { status: { conditions } }, 'status');
  await page.getByRole('row', { name: 'example.com/Warm False StillCold' }).waitFor();
  const involvedObject = { apiVersion: 'v1', kind: 'Pod', namespace: 'default', name: 'web', uid: web.metadata.uid };
  const event = { kind: 'Event', involvedObject, type: 'Warning', reason: 'Slow', message: 'It took ages' };
  await api.create({ ...configMap('web.1'), ...event });
  await page.getByRole('row', { name: 'Slow Warning It took ages' }).waitFor();

  await page.locator('.yaml .key', { hasText: 'volumes' }).waitFor();
  await page.getByRole('button', { name: 'Copy YAML' }).click();
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^kind: Pod$/m);

  await api.patch(settings, { data: { last: 'words' } });
  await api.delete(settings);
  await page.goto('/objects/default/configmap/settings');
  await page.getByText('This object was removed').waitFor();
  await page.locator('.yaml', { hasText: 'last: words' }).waitFor();
  assert.equal(await page.getByRole('button', { name: /^Delete/ }).count(), 0);
});

test("a Secret's values reach the browser only when asked for", async (t) => {
  const server = await startServer(t);
  const value = btoa('correct horse battery staple');
  const page = await openDashboard(t, server, '/objects');
  const received = [];
  page.on('websocket', (socket) => socket.on('framereceived', ({ payload }) => received.push(payload)));
  await page.route('**/api/**', async (route) => {
    const response = await route.fetch();
    received.push(await response.text());
    await route.fulfill({ response });
  });
  const applied = JSON.stringify({ data: { password: value } });
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': applied };
  const secret = { ...configMap('keys', { annotations }), kind: 'Secret', data: { password: value } };
  await server.api.create(secret);
  await page.goto('/objects/default/secret/keys');
  await server.api.patch(secret, { data: { again: value } });
  const yaml = page.locator('.yaml');
  await yaml.getByText('again').waitFor();
  assert.ok(received.some((text) => text.includes('"Secret"')));
  assert.deepEqual(received.filter((text) => text.includes(value)), []);

  await page.getByRole('button', { name: 'Reveal values' }).click();
  await yaml.getByText(value).first().waitFor();
  await page.getByRole('button', { name: 'Hide values' }).click();
  await page.getByRole('button', { name: 'Reveal values' }).waitFor();
  assert.ok(!(await page.content()).includes(value));
  await page.unrouteAll({ behavior: 'ignoreErrors' });
});

test('a Secret is revealed to be edited', async (t) => {
  const server = await startServer(t);
  const secret = await server.api.create({ ...configMap('keys'), kind: 'Secret', data: { password: btoa('old') } });
  const page = await openDashboard(t, server, '/objects/default/secret/keys');
  await page.getByRole('button', { name: 'Reveal and edit' }).click();
  const text = page.getByRole('textbox', { name: 'YAML' });
  await eventually(async () => (await text.inputValue()).includes(btoa('old')));
  await text.fill((await text.inputValue()).replace(btoa('old'), btoa('new')));
  await page.getByRole('button', { name: 'Review changes' }).click();
  await page.getByRole('button', { name: 'Save' }).click();
  await eventually(async () => (await server.api.get(secret)).data.password === btoa('new'));
});

test('an edit shows its diff first, and a conflict loses nothing', async (t) => {
  const server = await startServer(t);
  const { api } = server;
  const settings = await api.create({ ...configMap('settings'), data: { mode: 'slow' } });
  const page = await openDashboard(t, server, '/objects/default/configmap/settings');
  const dialog = page.getByRole('dialog');
  const [text, button] = [dialog.getByLabel('YAML'), (name) => dialog.getByRole('button', { name })];
  await page.getByRole('button', { name: 'Edit' }).click();
  const edited = (await text.inputValue()).replace('slow', 'fast');
  await text.fill(edited);
  await page.keyboard.press('Escape');
  await page.getByRole('button', { name: 'Edit' }).click();
  await button('Review changes').click();
  await dialog.locator('ins', { hasText: 'mode: fast' }).waitFor();
  await assertAccessible(page);
  assert.deepEqual(await api.get(settings), settings);

  const { metadata } = await api.patch(settings, { data: { theirs: 'new' } });
  await button('Save').click();
  await dialog.getByRole('alert').getByText('has changed since').waitFor();
  assert.equal(await text.inputValue(), edited);
  await page.locator('dd', { hasText: new RegExp(`^${metadata.resourceVersion}$`) }).waitFor();
  await button('Compare with the newer version').click();
  await dialog.locator('del', { hasText: 'theirs: new' }).waitFor();
  await button('Save').click();
  await eventually(async () => assert.deepEqual((await api.get(settings)).data, { mode: 'fast' }));
});

test('pasted YAML is checked, shown and created', async (t) => {
  const page = await openDashboard(t, await startServer(t), '/objects?q=pasted');
  const dialog = page.getByRole('dialog');
  await page.getByRole('button', { name: 'Add from YAML' }).click();
  await dialog.getByLabel('YAML').fill('kind: [unclosed');
  await dialog.getByRole('button', { name: 'Review changes' }).click();
  await dialog.getByRole('alert').getByText('Refused.').waitFor();

  const manifests = ['pasted-1', 'pasted-2'].map((name) => JSON.stringify(configMap(name)));
  await dialog.getByLabel('YAML').fill(manifests.join('\n---\n'));
  await dialog.getByRole('button', { name: 'Review changes' }).click();
  await dialog.getByRole('heading', { name: 'ConfigMap default/pasted-2 new' }).waitFor();
  await dialog.getByRole('button', { name: 'Save' }).click();
  await page.getByRole('link', { name: 'pasted-2' }).waitFor();
});
