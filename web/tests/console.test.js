// The console in headless Chromium.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';

import { chromium } from 'playwright-core';

import { Devnet,  Trader } from './devnet.js';

const executablePath = process.env.PATH.split(':').map((folder) => path.join(folder, 'chromium')).find((file) => fs.existsSync(file));
if (!executablePath) {
  console.log('skipped: chromium is not on the PATH');
  process.exit(77);
}

const devnet = await Devnet.start('--no-bots');
const browser = await chromium.launch({ executablePath });
after(() => browser.close());
const page = await browser.newPage();
page.setDefaultTimeout(60_000);
const troubles = [];
page.on('pageerror', (error) => troubles.push(error.message));
page.on('request', (request) => request.url().startsWith(devnet.url) || troubles.push(request.url()));

const sell = (quantity, price) => devnet.bob.ok('POST', 'order', { symbol: 'BTCUSDT', side: 'SELL', type: 'LIMIT', timeInForce: 'GTC', quantity, price });
const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

test('an order is placed, and is seen to fill', async () => {
  await sell('0.5', '60100');
  await page.goto(/as alice: (\S+)/.exec(devnet.output)[1]);
  await shows('#account', 'alice');
  assert.equal(page.url(), `${devnet.url}/`);
  await shows('#asks', '60,100.0');

  await page.fill('[name=price]', '60000');
  await page.fill('[name=quantity]', '0.25');
  await page.click('#submit');
  await shows('#orders', '0.2500');
  await shows('#bids', '60,000.0');

  await sell('0.25', '60000');
  await shows('#orders', 'No open orders');
  await shows('#trades', '0.2500');
  await shows('#balances', '100.25');
  await page.click('#lists [value=fills]');
  await shows('#fills', 'Maker');
});

test('an order whose answer was lost is placed once, whatever comes between', async () => {
  const tryOnce = async (answer, notice) => {
    await page.route('**/api/v3/order*', answer, { times: 1 });
    await page.click('#submit');
    await shows('#notice', notice);
  };
  await tryOnce((route) => route.fetch().then(() => route.abort()), 'The outcome is unknown');
  await tryOnce((route) => route.fulfill({ status: 503, json: { code: -1001, msg: 'Behind.' } }), 'Behind.');
  await tryOnce((route) => route.continue(), 'an earlier try');
  assert.equal((await devnet.alice.ok('GET', 'openOrders')).length, 1);
});

test('a refusal says why', async () => {
  await page.fill('[name=price]', '60000.05');
  await page.click('#submit');
  await shows('#notice', 'PRICE_FILTER');
});

test("the operator's view", async () => {
  await page.click('#views [value=venue]');
  await shows('#figures', '7 of 7');
  await devnet.kill(devnet.manifest.nodes.findLast((node) => node.role === 'voter'));
  await shows('#figures', '6 of 7');
});

test('a name stays text', async () => {
  const name = '<i>x</i>';
  
  await devnet.command('admin', 'create-account', name);
  const who = new Trader(devnet.url, JSON.parse(await devnet.command('apikey', 'create', name,  '--json')));
  await page.click('#views [value=trade]');
  await page.click('#sign-out');
  await page.fill('[name=key]', who.key);
  await page.fill('[name=secret]', who.secret);
  await page.keyboard.press('Enter');
  await shows('#account', name);
});

test('nothing failed, and nothing came from elsewhere', () => assert.deepEqual(troubles, []));
