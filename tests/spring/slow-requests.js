// --trace on a Spring Boot fat jar under wrk, whose pool is too small and whose query is sometimes slow.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { binary, buildFolder, defaultJdk, jdkOf, reportJson, scratch, start, succeed, until } from '../e2e/support/index.js';

const folder = path.join(buildFolder, 'spring');
const source = fs.readFileSync(`${folder}/src/main/java/com/acme/shop/Prices.java`, 'utf8').split('\n');
const lineOf = (comment) => `Prices.java:${1 + source.findIndex((text) => text.endsWith(comment))}`;
const otelAgent = [`-javaagent:${folder}/target/dependency/opentelemetry-javaagent.jar`,
  '-Dotel.traces.exporter=console', '-Dotel.metrics.exporter=none', '-Dotel.logs.exporter=none'];

/** Leaves the recording in the build folder, to be read. */
async function recordPrices(t, name, jdk, flags) {
  const jvm = start(t, [jdk.java, ...flags, '-jar', `${folder}/target/shop.jar`], { cwd: scratch() });
  const [, port] = await jvm.printed(/Tomcat started on port (\d+)/);
  start(t, ['wrk', '-t1', '-c3', '-d90s', `http://127.0.0.1:${port}/price?secret=4711`]);
  await setTimeout(8000);
  const file = `${folder}/${name}.data`;
  await succeed([binary, 'record', '-p', `${jvm.pid}`, '--trace', 'spring,jdbc', '-d', '12s', '-o', file]);
  assert.ok(!/secret=4711|from system_range/i.test(fs.readFileSync(file, 'latin1')), 'it holds request data');
  return { jvm, file, report: await reportJson(file) };
}

function assertNamesBoth({ traces }) {
  const { causes } = traces.find(({ method }) => method.endsWith('DispatcherServlet.doDispatch')).slow;
  const named = causes.slice(0, 2).map(({ reason, at }) => `${reason} ${at.file}:${at.line}`);
  assert.deepEqual(named.sort(), [`park ${lineOf('waits for the pool')}`, `running ${lineOf('runs the slow query')}`]);
  for (const end of ['HikariDataSource.getConnection', 'JdbcPreparedStatement.executeQuery']) {
    const trace = traces.find(({ method }) => method.endsWith(end));
    assert.ok(trace.max_seconds > 20 * trace.p50_seconds, end);
  }
}

async function assertIdsAreExported({ jvm, file, report }) {
  const ours = report.spans.longest.map(({ id }) => id).filter((id) => /^\w{32}\/\w{16}$/.test(id));
  // Each slow query is long enough to be sampled.
  assert.ok(ours.length >= Math.floor(report.traces[0].calls / 200), `${ours.length}`);
  await until('the export of every span', () => {
    const exported = new Set([...(jvm.stdout + jvm.stderr).matchAll(/' : (\w{32}) (\w{16})/g)].map(([, trace, span]) => `${trace}/${span}`));
    return ours.every((id) => exported.has(id));
  });
  const [trace] = ours[0].split('/');
  const one = await reportJson(file, '--span', trace);
  assert.ok(one.events.wall.samples > 0 && one.events.wall.samples < 0.02 * report.events.wall.samples);
  assert.deepEqual([...new Set(one.spans.longest.map(({ id }) => id.split('/')[0]))], [trace]);
}

test('--trace spring,jdbc names the pool and the query, and has the ids of the OpenTelemetry SDK', async (t) => {
  const recorded = await recordPrices(t, 'slow', defaultJdk, ['-Dsdk=true']);
  assertNamesBoth(recorded.report);
  await assertIdsAreExported(recorded);
});

test('on virtual threads too', { skip: !jdkOf(25) && 'no JDK 25' }, async (t) => {
  assertNamesBoth((await recordPrices(t, 'slow-virtual', jdkOf(25), ['-Dspring.threads.virtual.enabled=true'])).report);
});

test('and beside the OpenTelemetry agent, whose exported ids are ours', async (t) => {
  const recorded = await recordPrices(t, 'slow-otel', defaultJdk, otelAgent);
  assertNamesBoth(recorded.report);
  await assertIdsAreExported(recorded);
});
