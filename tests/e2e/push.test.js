// `push`, against a receiver on loopback that hands each body to pprof. No Pyroscope server is used.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import path from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import {
  defaultJdk, jitsight, projectFolder, record, reportJson, reportStacks, scratch, start, succeed, weight, workload,
} from './support/index.js';
import { lackOfPprof, readPprof } from './support/readers.js';
import { writeRecording } from './support/recordings.js';

const frames = ['c2:app.Main.main'];
const recording = () => writeRecording({ cpu: [{ frames, weight: 7 }], 'dead-store': [{ frames, weight: 1 }] }, { main: '/opt/my shop.jar' });

// Each request takes the next of `statuses`, and then 200. With null it gets no answer.
async function receiver(t, statuses = [], certificate = undefined) {
  const requests = [];
  const server = (certificate ? https : http).createServer(certificate ?? {}, async (request, response) => {
    const body = path.join(scratch(), 'body');
    await fs.promises.writeFile(body, request);
    const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
    requests.push({ method: request.method, pathname, query: Object.fromEntries(searchParams), headers: request.headers, body });
    const status = statuses.length > 0 ? statuses.shift() : 200;
    if (status) response.writeHead(status, { location: '/elsewhere' }).end('its \x1b words');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => (server.closeAllConnections(), server.close()));
  return { requests, url: `${certificate ? 'https' : 'http'}://127.0.0.1:${server.address().port}` };
}

const push = (url, args, env) => jitsight(['push', '--url', url, ...args], { env: { no_proxy: '*', ...env } });

test('each event is one request, with the labels, the times and the totals', { skip: lackOfPprof }, async (t) => {
  const { url, requests } = await receiver(t);
  const fixture = path.join(projectFolder, 'tests/fixtures/split-v1.data');
  const { status, stderr } = await push(`${url}/base/`, [fixture, '--label', 'zone = eu west&1', '--label', 'env=test', '--tenant', 'team-a']);
  assert.equal(status, 0, stderr);
  const { events, recordings: [{ seconds }] } = await reportJson(fixture);
  assert.equal(requests.length, 2);
  for (const [i, event] of ['cpu', 'wall'].entries()) {
    const { method, pathname, query, headers, body } = requests[i];
    assert.deepEqual([method, pathname, query.name, query.format, headers['x-scope-orgid']],
      ['POST', '/base/ingest', 'Split{env=test,zone=eu west&1}', 'pprof', 'team-a']);
    assert.ok(query.from > 1.6e9 && query.until - query.from >= seconds && query.until - query.from < seconds + 2);
    const { totals, samples } = await readPprof(body);
    const count = events[event].samples;
    assert.deepEqual(totals, { 'samples/count': count, [`${event}/nanoseconds`]: Math.round(count * events[event].interval_seconds * 1e9) });
    assert.ok(samples.every(({ labels }) => !labels.includes('thread')));
  }
  await push(url, [recording(), '--threads']);
  assert.equal(requests[2].query.name, 'my_shop.jar{}');
  assert.equal((await readPprof(requests[2].body)).samples[0].labels, 'thread:[main]');
});

test('TLS checks the certificate, and secrets come from the environment', { skip: !!spawnSync('openssl').error && 'no openssl' }, async (t) => {
  const cwd = scratch(), [key, cert] = ['key', 'cert'].map((name) => path.join(cwd, name));
  await succeed(['openssl', 'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', key,
    '-out', cert, '-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1']);
  const { url, requests } = await receiver(t, [], { key: fs.readFileSync(key), cert: fs.readFileSync(cert) });
  const untrusted = await push(url, [recording()]);
  assert.deepEqual([untrusted.status, requests.length], [1, 0]);
  assert.match(untrusted.stderr, /certificate.*--ca-file/);
  await push(url, [recording(), '--ca-file', cert, '--user', 'me'], { JITSIGHT_PUSH_PASSWORD: 'a:b c\r\n' });
  await push(url, [recording(), '--ca-file', cert], { JITSIGHT_PUSH_TOKEN: 'token' });
  assert.deepEqual(requests.map(({ headers }) => headers.authorization), [`Basic ${btoa('me:a:b c')}`, 'Bearer token']);
});

test('a busy server is tried again, and a file is deleted only once it is accepted', async (t) => {
  const { url, requests } = await receiver(t, [503, 429, 503]);
  const files = [recording(), recording()];
  const down = await push(url, [...files, '--delete', '--retries', '1']);
  assert.deepEqual([down.status, requests.length, files.map(fs.existsSync)], [1, 2, [true, true]]);
  assert.match(down.stderr, /status 429 \(its \? words\).*\n.*0 of 2 files done/);
  const up = await push(url, [...files, '--delete', '--retries', '1']);
  assert.deepEqual([up.status, requests.length, files.map(fs.existsSync)], [0, 5, [false, false]]);
});

test('a refusal is not repeated, a redirect is not followed, and silence ends', async (t) => {
  for (const [status, message, sent, kept] of [
    [422, /status 422/, 2, [true, false]],
    [401, /status 401.*--user/, 1, [true, true]],
    [307, /status 307.*--url/, 1, [true, true]],
  ]) {
    const { url, requests } = await receiver(t, [status]);
    const files = [recording(), recording()];
    const result = await push(url, [...files, '--delete']);
    assert.deepEqual([result.status, requests.length, files.map(fs.existsSync)], [1, sent, kept]);
    assert.match(result.stderr, message);
  }
  const { url } = await receiver(t, [null]);
  assert.match((await push(url, [recording(), '--retries', '0', '--timeout', '200ms'])).stderr, /was not sent.*time/i);
});

/** Answers as Pyroscope does at its default limits (pkg/validation/limits.go), and adds up what it accepts. */
async function strictReceiver(t) {
  const totals = {}, statuses = [];
  const [burst, perSecond] = [2 << 20, 4 << 20];
  let [allowance, last] = [burst, Date.now()];
  const statusOf = async (request) => {
    const body = path.join(scratch(), 'body');
    await fs.promises.writeFile(body, request);
    const { length } = gunzipSync(fs.readFileSync(body));
    [allowance, last] = [Math.min(burst, allowance + ((Date.now() - last) / 1000) * perSecond), Date.now()];
    if (length > allowance) return 429;
    allowance -= length;
    const profile = await readPprof(body);
    const age = Date.now() / 1000 - new URL(request.url, 'http://127.0.0.1').searchParams.get('from');
    if (age > 3600 || profile.samples.length > 16_000 || Object.keys(profile.totals).some((type) => type.includes('-'))) return 422;
    for (const [type, total] of Object.entries(profile.totals)) totals[type] = (totals[type] ?? 0) + total;
    return 200;
  };
  const server = http.createServer(async (request, response) => {
    statuses.push(await statusOf(request));
    response.writeHead(statuses.at(-1)).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => (server.closeAllConnections(), server.close()));
  return { totals, statuses, url: `http://127.0.0.1:${server.address().port}` };
}

test("every byte and event of a busy recording passes Pyroscope's limits, behind a file that is too old", { skip: lackOfPprof }, async (t) => {
  const { url, totals, statuses } = await strictReceiver(t);
  const { file } = await record(['-e', 'cpu,alloc@4k,page-faults'], workload(defaultJdk, 'clojure', 2));
  const old = path.join(scratch(), 'old.data');
  fs.copyFileSync(path.join(projectFolder, 'tests/fixtures/split-v1.data'), old);
  const refused = await push(url, [old, file, '-e', 'cpu']);
  assert.deepEqual([refused.status, statuses], [1, [422, 200]]);
  const { status, stderr } = await push(url, [file, '-e', 'alloc', '-e', 'page-faults']);
  assert.equal(status, 0, stderr);
  assert.ok(statuses.length > 4 && statuses.slice(1).every((answer) => answer === 200), `${statuses}`);
  assert.equal(totals['alloc_space/bytes'], weight(await reportStacks(file, '-e', 'alloc')));
  assert.ok(Object.entries(totals).some(([type, total]) => type.startsWith('page_faults/') && total > 0), JSON.stringify(totals));
  if (!/will not be sent again/.test(refused.stderr)) return t.diagnostic('this file system has no extended attributes');
  const requests = statuses.length;
  assert.deepEqual([(await push(url, [old])).status, statuses.length], [0, requests]);
});

test('bad input sends nothing', async (t) => {
  const { url, requests } = await receiver(t);
  const file = recording(), live = recording(), stacks = path.join(scratch(), 'stacks');
  fs.writeFileSync(stacks, 'a;b 1\n');
  await start(t, ['flock', live, 'sh', '-c', 'echo locked; cat']).printed(/locked/);
  const cases = [
    [[], /no file to push/],
    [['absent'], /cannot read 'absent'/],
    [[live, '--delete'], /still being recorded/],
    [[stacks], /no times/],
    [[file, '-e', 'wall'], /no event 'wall'/],
    [[file, '--label', 'a=b,c=d'], /its own --label/],
    [[file, '--label', '1 a=b'], /does not start with a key/],
    [[file, '--name', 'a{b}'], /no name for Pyroscope/],
    [[file, '--tenant', 'a\r\nb'], /control character/],
    [[file, '--user', 'me'], /JITSIGHT_PUSH_PASSWORD/],
    [[file, '--retries', 'many'], /0 to 100/],
  ];
  for (const [args, message] of cases) {
    const { status, stderr } = await push(url, args);
    assert.equal(status, 1, args.join(' '));
    assert.match(stderr, message);
  }
  assert.match((await push(url.replace('http://', ''), [file])).stderr, /Write it like http/);
  assert.deepEqual([requests, fs.existsSync(live)], [[], true]);
});
