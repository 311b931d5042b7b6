import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertUsable, configMap, eventually, openDashboard, startServer, untilStatus } from './support/index.mjs';

async function type(page, text) {
  await page.keyboard.press('Control+k');
  await page.getByRole('combobox', { name: 'Page, object or action' }).fill(text);
}

const chosen = (page, name) => page.getByRole('listbox').getByRole('option', { name, selected: true });

test('the palette reaches pages, objects, deleted objects and actions', async (t) => {
  const server = await startServer(t);
  const { api } = server;
  await api.create(configMap('a-settings'));
  const settings = await api.create(configMap('settings'));
  await api.delete(await api.create(configMap('vanished')));
  const page = await openDashboard(t, server, '/objects');

  await type(page, 'drai');
  await page.keyboard.press('Enter');
  await page.waitForURL('/drains');

  await type(page, 'settings');
  await chosen(page, /^settings ConfigMap/).waitFor();
  await assertUsable(page);
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  await page.waitForURL('/objects/default/configmap/a-settings');

  await type(page, 'vanished');
  await chosen(page, /^vanished .* deleted .* ago/).click();
  await page.getByRole('heading', { name: 'vanished' }).waitFor();

  await type(page, 'delete settings');
  await page.keyboard.press('Enter');
  await page.getByRole('dialog', { name: /Delete.*settings/ }).waitFor();
  await page.keyboard.press('Escape');
  assert.notEqual(await api.get(settings), null);

  await type(page, 'rewind');
  await page.keyboard.press('Enter');
  await untilStatus(page, /^Past/);
  await type(page, 'delete settings');
  await chosen(page, /^Search the objects/).waitFor();
  await page.keyboard.press('Escape');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await page.keyboard.press('n');
  await untilStatus(page);

  const opener = page.getByRole('button', { name: 'Jump to anything' });
  await opener.click();
  await page.getByRole('dialog').waitFor();
  await page.keyboard.press('Escape');
  await eventually(() => opener.evaluate((it) => it.matches(':focus')));
});

test('keys go everywhere, ? lists them, and they can be turned off', async (t) => {
  const server = await startServer(t);
  await server.api.create(configMap('latest'));
  const page = await openDashboard(t, server, '/objects');
  await page.keyboard.press('j');
  for (const [key, path] of Object.entries({
    d: '/deletions', g: '/graph', r: '/drains', w: '/health', c: '/collector', h: '/', o: '/objects', t: '/timeline',
  })) {
    await page.keyboard.type(`g${key}`);
    await page.waitForURL(path);
    assert.equal(await page.getByRole('dialog').count(), 0);
  }
  await page.getByRole('row').filter({ hasText: 'latest' }).waitFor();
  await page.keyboard.press('j');
  await page.getByRole('region', { name: 'The open change' }).waitFor();
  await page.keyboard.press('+');
  await page.waitForURL(/from=/);
  await page.keyboard.press('[');
  await untilStatus(page, /^Past/);
  await page.keyboard.type(']]');
  await untilStatus(page);

  await page.keyboard.press('?');
  const dialog = page.getByRole('dialog', { name: 'Keyboard shortcuts' });
  await dialog.getByText('Pause or resume').waitFor();
  await assertUsable(page);
  await dialog.getByLabel('Single keys are shortcuts').uncheck();
  await page.keyboard.press('Escape');
  await dialog.waitFor({ state: 'detached' });
  await page.keyboard.type('go');
  await type(page, 'keyboard');
  await page.keyboard.press('Enter');
  await dialog.waitFor();
  assert.match(page.url(), /\/timeline/);
});
