import assert from 'node:assert/strict';
import { test } from 'node:test';

import { STUCK_CLUSTER, assertUsable, openDashboard, startServer, untilStatus } from './support/index.mjs';

const PAGES = [
  '/',
  '/objects',
  '/objects/shop/deployment/report',
  '/objects/shop/pod/stranded',
  '/objects/-/node/node-a',
  '/graph',
  '/deletions',
  '/drains',
  '/timeline',
  '/health',
  '/collector',
  '/nowhere',
];

const start = (t) => startServer(t, ['serve', '--in-memory', '--load', STUCK_CLUSTER]);

test('every page meets WCAG 2.2 AA in both themes, and fits 400 px', async (t) => {
  const page = await openDashboard(t, await start(t));
  const check = async () => {
    await page.locator('.spinner').first().waitFor({ state: 'detached' });
    await assertUsable(page);
  };
  for (const path of PAGES) {
    await t.test(path, async () => {
      await page.goto(path);
      await untilStatus(page);
      assert.equal(await page.getByRole('status').count(), 1);
      assert.equal(await page.getByRole('heading', { level: 1 }).count(), 1);
      await check();
    });
  }
  await t.test('the delete dialog', async () => {
    await page.goto('/objects/shop/deployment/web');
    await page.getByRole('button', { name: /^Delete/ }).click();
    await page.getByRole('dialog').waitFor();
    await check();
  });
});

test('nothing is animated under reduced motion', async (t) => {
  const page = await openDashboard(t, await start(t));
  await page.route('**/api/object?*', () => {});
  await page.goto('/objects/shop/deployment/web');
  await page.locator('.card .spinner').waitFor();
  const animations = () => page.evaluate(() => document.getAnimations().length);
  assert.ok((await animations()) > 0);
  await page.emulateMedia({ reducedMotion: 'reduce' });
  assert.equal(await animations(), 0);
});

test('the chosen theme outlasts a reload', async (t) => {
  const page = await openDashboard(t, await start(t), '/objects', { colorScheme: 'light' });
  const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await ground();
  await page.getByRole('button', { name: 'Switch between light and dark' }).click();
  await page.reload();
  await untilStatus(page);
  assert.notEqual(await ground(), light);
});
