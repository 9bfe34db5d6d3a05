// What the gateway refuses, and that it goes on serving afterwards.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import net from 'node:net';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';

import { Devnet, eventually, listen, sunbook, Trader } from './devnet.js';

const devnet = await Devnet.start('--no-bots');
const { alice } = devnet;
const { hostname: host, port } = new URL(devnet.url);
const order = { symbol: 'TESTUSD', side: 'BUY', type: 'LIMIT', timeInForce: 'IOC', quantity: 1, price: 1 };

async function connect() {
  const socket = net.connect({ host, port }).on('error', () => {});
  await once(socket, 'connect');
  return socket;
}

async function answerTo(bytes) {
  const socket = await connect();
  socket.write(bytes);
  return text(socket);
}

test('stale, false and replayed signatures', async () => {
  const codeOf = async (query, who = alice) => (await who.send('POST', 'order', query)).body.code;
  assert.equal(await codeOf(alice.query({ ...order, timestamp: Date.now() - 2000, recvWindow: 1000 })), -1021);
  assert.equal(await codeOf(alice.query({ ...order, timestamp: Date.now() + 60_000 })), -1021);
  assert.equal(await codeOf(alice.query(order).replace('quantity=1', 'quantity=2')), -1022);
  assert.equal(await codeOf(alice.query(order), devnet.bob), -1022);
  assert.equal(await codeOf(alice.query(order), new Trader(devnet.url, { api_key: "' OR 1=1 --" })), -2015);
  const query = alice.query(order);
  assert.deepEqual([await codeOf(query), await codeOf(query)], [undefined, -1022]);
  await devnet.restartGateway();
  assert.equal(await codeOf(query), -1021);
});

test("a read's signature cancels nothing", async () => {
  const query = alice.query({ symbol: 'TESTUSD' });
  assert.equal((await alice.send('GET', 'openOrders', query)).status, 200);
  assert.equal((await alice.send('DELETE', 'openOrders', query)).body.code, -1022);
});

test('requests that are too large, or none', async () => {
  assert.match(await answerTo('POST /api/v3/order HTTP/1.1\r\nContent-Length: 16385\r\n\r\n'), /^HTTP\/1.1 413/);
  assert.match(await answerTo(`GET /?${'a'.repeat(17_000)} HTTP/1.1\r\n\r\n`), /^HTTP\/1.1 413/);
  assert.match(await answerTo('\x16\x03\x01 hello\r\n\r\n'), /^HTTP\/1.1 400/);
  assert.equal((await devnet.get('depth', { symbol: 'NOSUCH' })).code, -1121);
  assert.equal((await devnet.get('depth', { symbol: 'TESTUSD', limit: '9'.repeat(30) })).code, -1100);
  assert.equal((await devnet.get('ticker/price', { symbols: '['.repeat(4000) })).code, -1100);
});

test('sockets', async () => {
  const socket = await listen(`${devnet.url}/ws`);
  const subscribe = async (params) => (await socket.ask({ method: 'SUBSCRIBE', params })).error?.msg;
  assert.match(await subscribe(Array(201).fill('testusd@trade')), /may have 200 streams/);
  assert.match(await subscribe(['nosuch@trade']), /no stream/);
  assert.equal(await subscribe(['testusd@trade']), undefined);
  socket.send('x'.repeat(17_000));
  assert.equal((await once(socket, 'close'))[0].code, 1009);
});

test('a reader that falls behind is dropped, and holds nobody up', async () => {
  await devnet.restartGateway(() => devnet.configureGateway('address_rate = 1000000'));
  const socket = (await connect()).pause();
  await eventually('the drop', async () => {
    socket.write('GET /console.js HTTP/1.1\r\n\r\n'.repeat(50));
    await alice.ok('POST', 'order', order);
    return socket.destroyed;
  });
});

test('rates and connections', async () => {
  await devnet.restartGateway(() => devnet.configureGateway('key_rate = 1', 'connections_per_address = 20'));
  const refusal = await eventually('a refusal', () => alice.send('GET', 'account', alice.query({})).then((answer) => answer.status !== 200 && answer));
  assert.deepEqual([refusal.status, refusal.body.code], [429, -1003]);
  await devnet.bob.ok('GET', 'account');
  const held = await Promise.all(Array.from({ length: 20 }, connect));
  assert.match(await answerTo('GET /api/v3/ping HTTP/1.1\r\nConnection: close\r\n\r\n'), /^HTTP\/1.1 (429|503)[^]*connections/);
  for (const socket of held) socket.destroy();
});

test('beyond loopback it needs TLS, which works', async () => {
  const file = devnet.fileOf(devnet.gateway, 'node.toml');
  const open = devnet.fileOf(devnet.gateway, 'open.toml');
  fs.writeFileSync(open, fs.readFileSync(file, 'utf8').replace('gateway.http = "127.0.0.1', 'gateway.http = "0.0.0.0'));
  await assert.rejects(sunbook('node', '--config', open), /certificate/);

  const [certificate, key] = ['certificate.pem', 'key.pem'].map((name) => path.join(devnet.scratch, name));
  const request = 'req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-out', certificate, '-keyout', key], { stdio: 'ignore' });
  const ping = () =>
    new Promise((resolve) => {
      const options = { host, port, path: '/api/v3/ping', ca: fs.readFileSync(certificate) };
      https.get(options, (response) => resolve(response.resume().statusCode === 200)).on('error', () => resolve(false));
    });
  await devnet.restartGateway(() => devnet.configureGateway(`certificate = "${certificate}"`, `private_key = "${key}"`), ping);
  await assert.rejects(fetch(`${devnet.url}/api/v3/ping`));
  await assert.rejects(devnet.command('apikey', 'list', 'alice'), /certificate/);
  process.env.SSL_CERT_FILE = certificate;
  assert.ok((await devnet.command('apikey', 'list', 'alice')).includes(alice.key));
});
