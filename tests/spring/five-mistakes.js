// A Spring Boot fat jar under wrk, with five mistakes and without them. scripts/test-spring runs this.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';

import { binary, buildFolder, defaultJdk, reportJson, scratch, start, succeed } from '../e2e/support/index.js';

const folder = path.join(buildFolder, 'spring');
const expected = fs.readFileSync(`${folder}/src/main/java/com/acme/shop/Orders.java`, 'utf8').split('\n')
  .flatMap((text, i) => (/\/\/ finds /.test(text) ? [{ rule: text.split(' ').at(-1), line: i + 1 }] : []));

/** Leaves the recording in the build folder, to be read. */
async function recordShop(t, mended) {
  const jvm = start(t, [defaultJdk.java, `-Dmended=${mended}`, '-jar', `${folder}/target/shop.jar`], { cwd: scratch() });
  const [, port] = await jvm.printed(/Tomcat started on port (\d+)/);
  start(t, ['wrk', '-t1', '-c8', '-d90s', `http://127.0.0.1:${port}/`]);
  await setTimeout(15_000);
  const file = `${folder}/${mended ? 'mended' : 'mistaken'}.data`;
  await succeed([binary, 'record', '-p', `${jvm.pid}`, '-e', 'cpu,wall,lock,alloc', '-d', '30s', '-o', file]);
  return file;
}

test('all five mistakes are in the first 50 lines, each on its own line', async (t) => {
  assert.equal(expected.length, 5);
  const file = await recordShop(t, false);
  const lines = (await succeed([binary, 'report', file, '--source', `${folder}/src/main/java`])).stdout.trimEnd().split('\n');
  assert.ok(lines.length <= 150, `${lines.length} lines`);
  const first = lines.slice(0, 50).join('\n');
  for (const { rule, line } of expected) {
    assert.match(first, new RegExp(`\\[${rule}\\]\\n +at com\\.acme\\.shop\\.Orders\\.\\w+ \\(Orders\\.java:${line}\\)`));
  }
  assert.deepEqual((await reportJson(file)).own, { basis: 'origin', packages: ['com.acme.shop'] });
});

test('mended, it shows none of them', async (t) => {
  const { findings } = await reportJson(await recordShop(t, true));
  assert.deepEqual(findings.filter((finding) => expected.some(({ rule }) => rule === finding.rule)), []);
});
