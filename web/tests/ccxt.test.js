// ccxt's own client for the dialect, with only its addresses changed.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import ccxt from 'ccxt';

import { Devnet, eventually } from './devnet.js';

const symbol = 'BTC/USDT';
const devnet = await Devnet.start('--no-bots', '--homes', '3', '--epoch-seconds', '10');

async function clientOf({ key, secret }) {
  const client = new ccxt.pro.binance({
    apiKey: key,
    secret,
    options: { fetchMarkets: { types: ['spot'] }, fetchCurrencies: false, fetchMargins: false },
  });
  const move = (urls) => {
    for (const [name, url] of Object.entries(urls)) {
      if (typeof url !== 'string') move(url);
      else urls[name] = url.replace(/^(http|ws)s:\/\/[^/]+/, `$1://${new URL(devnet.url).host}`);
    }
  };
  move(client.urls.api);
  await client.loadHttpProxyAgent();
  after(() => client.close());
  return client;
}

// Keeps what a watch call returns, and what it throws, until the test ends.
function watching(context, watch) {
  const seen = { all: [], errors: [] };
  void (async () => {
    while (!context.signal.aborted) {
      await watch().then(
        (update) => seen.all.push(structuredClone(Array.isArray(update) ? [...update] : { ...update })),
        (error) => sleep(100, seen.errors.push(error)),
      );
    }
  })();
  return seen;
}

const [alice, bob] = [await clientOf(devnet.alice), await clientOf(devnet.bob)];
const pick = (object, ...names) => names.map((name) => object[name]);
const levels = ({ bids, asks }) => [bids, asks].map((side) => [...side].map(([price, size]) => [price, size]));

test('markets', async () => {
  const market = (await alice.loadMarkets())[symbol];
  assert.deepEqual(pick(market, 'id', 'active', 'spot'), ['BTCUSDT', true, true]);
  assert.deepEqual(pick(market.precision, 'price', 'amount'), [0.1, 0.0001]);
});

test('orders, fills and their history', async () => {
  const before = await bob.fetchBalance();
  const ask = await alice.createOrder(symbol, 'limit', 'sell', 0.5, 60_000.1, { postOnly: true });
  assert.deepEqual(pick(ask, 'status', 'price', 'remaining', 'postOnly'), ['open', 60_000.1, 0.5, true]);
  await alice.createOrder(symbol, 'limit', 'buy', 0.25, 59_000);
  assert.deepEqual(levels(await bob.fetchOrderBook(symbol)), [[[59_000, 0.25]], [[60_000.1, 0.5]]]);

  const taken = await bob.createOrder(symbol, 'market', 'buy', 0.1);
  assert.deepEqual(pick(taken, 'status', 'filled', 'average', 'cost'), ['closed', 0.1, 60_000.1, 6000.01]);
  assert.deepEqual(pick(taken.fee, 'currency', 'cost'), ['USDT', 2.400004]);
  const byValue = await bob.createMarketBuyOrderWithCost(symbol, 1000);
  assert.equal(byValue.filled, 0.0166);
  assert.equal((await bob.fetchBalance()).BTC.total, before.BTC.total + 0.1166);
  assert.equal((await alice.fetchBalance()).BTC.used, 0.3834);

  assert.deepEqual(pick(await alice.fetchOrder(ask.id, symbol), 'status', 'filled', 'clientOrderId'), ['open', 0.1166, ask.clientOrderId]);
  const own = await alice.fetchMyTrades(symbol);
  assert.deepEqual(own.map((trade) => pick(trade, 'order', 'side', 'takerOrMaker', 'amount')), [
    [ask.id, 'sell', 'maker', 0.1],
    [ask.id, 'sell', 'maker', 0.0166],
  ]);
  assert.deepEqual((await bob.fetchTrades(symbol)).map((trade) => pick(trade, 'side', 'amount')), [['buy', 0.1], ['buy', 0.0166]]);
  assert.deepEqual(pick(await bob.fetchTicker(symbol), 'last', 'bid', 'ask', 'baseVolume'), [60_000.1, 59_000, 60_000.1, 0.1166]);
  const candles = await bob.fetchOHLCV(symbol, '1m');
  assert.deepEqual(candles[0].slice(1, 5), Array(4).fill(60_000.1));
  assert.equal(candles.reduce((sum, candle) => sum + candle[5], 0).toFixed(4), '0.1166');

  const moved = await alice.editOrder(ask.id, symbol, 'limit', 'sell', 0.2, 60_500);
  assert.equal((await alice.fetchOrder(ask.id, symbol)).status, 'canceled');
  assert.deepEqual((await alice.fetchOpenOrders(symbol)).map((order) => order.price), [59_000, 60_500]);
  assert.equal((await alice.cancelOrder(moved.id, symbol)).status, 'canceled');
  assert.deepEqual((await alice.cancelAllOrders(symbol)).map((order) => order.price), [59_000]);
  assert.deepEqual((await alice.fetchOrders(symbol)).map((order) => order.status), Array(3).fill('canceled'));
});

test('each refusal is the exception that a program expects', async () => {
  await alice.createOrder(symbol, 'limit', 'sell', 0.1, 60_000, { clientOrderId: 'once' });
  await assert.rejects(alice.createOrder(symbol, 'limit', 'sell', 0.1, 60_000, { clientOrderId: 'once' }), ccxt.InvalidOrder);
  await assert.rejects(bob.createOrder(symbol, 'limit', 'buy', 0.1, 60_000, { postOnly: true }), ccxt.OrderImmediatelyFillable);
  await assert.rejects(alice.createOrder(symbol, 'limit', 'sell', 100, 61_000), ccxt.InsufficientFunds);
  await assert.rejects(bob.cancelOrder('999999', symbol), ccxt.OrderNotFound);
  await assert.rejects(bob.fetchOrder('999999', symbol), ccxt.OrderNotFound);
  await assert.rejects((await clientOf({ ...devnet.bob, secret: 'wrong' })).fetchBalance(), ccxt.AuthenticationError);
  await alice.cancelAllOrders(symbol);
});

test('streams are unbroken through a failover and a handoff', async (context) => {
  const books = watching(context, async () => ({ levels: levels(await bob.watchOrderBook(symbol)) }));
  const trades = watching(context, () => bob.watchTrades(symbol));
  const orders = watching(context, () => alice.watchOrders(symbol));
  const balances = watching(context, () => alice.watchBalance());
  await eventually('the subscriptions', async () => {
    await alice.createOrder(symbol, 'limit', 'sell', 0.0001, 60_000);
    await bob.createOrder(symbol, 'limit', 'buy', 0.0001, 60_000);
    return [books, trades, orders, balances].every((seen) => seen.all.length > 0);
  });

  const placed = [];
  const trade = async () => {
    const n = placed.length;
    const [client, side] = n % 2 === 0 ? [alice, 'sell'] : [bob, 'buy'];
    const clientOrderId = `through-${n}`;
    placed.push(clientOrderId);
    // On a busy machine the venue may be too slow for an answer, and then the same id is sent again.
    await eventually('an order', () =>
      client.createOrder(symbol, 'limit', side, 0.001 * (1 + (n % 7)), 59_995 + ((n * 37) % 11), { clientOrderId }).catch((error) => {
        if (error instanceof ccxt.OperationFailed) return false;
        assert.match(error.message, /Duplicate order/);
        return true;
      }),
    );
  };
  const tradeUntil = (what, check) => eventually(what, async () => check(await trade().then(() => devnet.status())));

  const { epoch } = await devnet.status();
  const moved = await tradeUntil('a handoff', (status) => status.epoch > epoch && status.groups[0].sequencer && status);
  await devnet.kill(devnet.manifest.nodes.find((node) => node.name === moved.groups[0].sequencer));
  await tradeUntil('a failover', (status) => status.failovers > moved.failovers);
  for (let i = 0; i < 10; ++i) await trade();

  const venues = levels(await alice.fetchOrderBook(symbol));
  assert.ok(venues.every((side) => side.length > 0));
  await eventually('the same book', () => JSON.stringify(books.all.at(-1).levels) === JSON.stringify(venues));
  // A voter's own replay, which no part of the gateway has touched.
  const voter = devnet.manifest.nodes.find((node) => node.role === 'voter');
  const inSteps = JSON.stringify(venues.map((side) => side.map(([price, size]) => [Math.round(price * 10), Math.round(size * 10_000)])));
  await eventually("the voter's book", async () => {
    const book = await (await fetch(`${voter.http}/v1/books/1`)).json();
    return JSON.stringify([book.bids, book.asks].map((side) => side.map((level) => [level.price, level.lots]))) === inSteps;
  });

  const lastTrade = (await bob.fetchTrades(symbol)).at(-1).id;
  await eventually('the last trade', () => trades.all.flat().at(-1).id === lastTrade);
  const numbers = trades.all.flat().map(({ id }) => Number(id));
  assert.deepEqual(numbers, numbers.map((_, i) => numbers[0] + i));

  const all = [...(await alice.fetchOrders(symbol)), ...(await bob.fetchOrders(symbol))];
  assert.deepEqual(all.map((order) => order.clientOrderId).filter((id) => id.startsWith('through-')).sort(), placed.toSorted());
  const open = await alice.fetchOpenOrders(symbol);
  const { BTC } = await alice.fetchBalance();
  await eventually('the same orders and balance', () => {
    const told = (id) => orders.all.flat().findLast((order) => order.id === id);
    return open.every(({ id, filled }) => told(id)?.filled === filled) && balances.all.at(-1).BTC?.free === BTC.free;
  });
  for (const seen of [books, trades, orders, balances]) assert.deepEqual(seen.errors, []);
});
