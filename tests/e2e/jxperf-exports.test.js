// drcctprof, agent-data, and JXPerf's two commands that write them.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  agent, compat, defaultJdk, java, lackOfWatchpoints, record, reportStacks, run, scratch, succeed, weight,
} from './support/index.js';
import { exported, readDrcctprof } from './support/readers.js';
import { writeRecording } from './support/recordings.js';

const main = 'interpreted:demo.App.main';
const stores = [
  { frames: [main, 'c1:demo.App.fill'], again: ['c2:demo.App.reset'], weight: 30 },
  { frames: [main, 'c2:demo.App.fill'], again: ['c2:demo.App.reset'], weight: 10 },
  { frames: [main], again: [main, 'stub:jint_fill'], weight: 20 },
  { frames: [main], weight: 180 },
];
const cpu = [{ frames: [main], weight: 1 }, { frames: [main, 'c2:demo.App.scan'], weight: 3 }];
const file = writeRecording({ 'silent-store': stores, 'dead-store': stores, cpu });

const agentData = async (recording, event) => fs.readFileSync(await exported(recording, 'agent-data', '-e', event), 'utf8');

const pairs = `
demo.App.main(A.java:7 )
demo.App.fill(A.java:7 )
*********************************REDUNDANT WITH*********************************
demo.App.reset(A.java:7 )

Fraction: 66.67%

demo.App.main(A.java:7 )
*********************************REDUNDANT WITH*********************************
demo.App.main(A.java:7 )
jint_fill(??:?? )

Fraction: 33.33%

Total Bytes: 240
Total Redundant Bytes: 60
Total Redundancy Fraction: 25.0%`;
const silentStores = `-----------------------Precise Redundancy------------------------------\n${pairs}`;

test("agent-data has JXPerf's layout for waste and for counters", async () => {
  assert.equal(await agentData(file, 'silent-store'), silentStores);
  assert.equal(await agentData(file, 'dead-store'), pairs);
  assert.equal(await agentData(file, 'cpu'), `-----------------------Generic Counter------------------------------

demo.App.main(A.java:7 )
demo.App.scan(A.java:7 )

Generic Counter: 30000000.0

demo.App.main(A.java:7 )

Generic Counter: 10000000.0

Total Generic Counter: 40000000`);
});

test("agent-data has JXPerf's layouts for objects, and calls no estimate a miss", { skip: lackOfWatchpoints() }, async () => {
  const flags = ['-e', 'objects,numa,reuse,alloc', '-i', '1ms', '--sampler', 'look-ahead'];
  const { file: real, status, stderr } = await record(flags, java(defaultJdk, 'ObjectCases', 'bloat', 1));
  assert.equal(status, 0, stderr);
  const total = async (event) => weight(await reportStacks(real, '-e', event));
  const frames = String.raw`(.+\(.+:(\d+|\?\?) \)\n)+`, fraction = String.raw`Fraction: \d+\.\d\d?%\n`;
  const heading = (title) => `-{23}${title}-{30}\n`, stallTime = String.raw`Stall Time \(estimated\)`;

  assert.match(await agentData(real, 'objects'), new RegExp(
    `^${heading('Allocation Times')}(\n${frames}\n${fraction})+\n${heading(stallTime)}` +
    `(\n${frames}\\*{23}Access to the object above\\*{23}\n${frames}${fraction})+` +
    `\nTotal Allocation Times: \\d+\nTotal ${stallTime}: ${await total('objects')}$`));
  assert.match(await agentData(real, 'reuse'), new RegExp(
    `^${heading('Reuse Distance Analysis')}(\n${frames}\\*{33}REDUNDANT WITH\\*{33}\n${frames}\nReuse Distance: \\d+\n)+` +
    `\nTotal Memory Access Times: ${await total('reuse')}$`));
  const [, matches, mismatches] = /\nTotal Match Times: (\d+)\nTotal Mismatch Times: (\d+)$/.exec(await agentData(real, 'numa'));
  assert.equal(Number(matches) + Number(mismatches), await total('numa'));

  const heap = await agentData(real, 'alloc');
  assert.match(heap, new RegExp(`^${heading('Heap Analysis')}(\n${frames}\nObject allocation size: \\d+bytes\n)+$`));
  assert.equal([...heap.matchAll(/size: (\d+)bytes/g)].reduce((sum, [, size]) => sum + Number(size), 0), await total('alloc'));
  assert.equal(weight(readDrcctprof(await exported(real, 'a.drcctprof')).samples), await total('objects'));
});

test('the AllocTimes mode gives counts of objects', async () => {
  const cwd = scratch();
  await succeed(java(defaultJdk, `-agentpath:${agent}=AllocTimes`, 'Events', 'alloc'), { cwd });
  const text = await agentData(path.join(cwd, 'jitsight.data'), 'alloc');
  assert.match(text, /^-{23}Allocation Times Analysis-{30}\n.*\nTotal Allocation Times: \d+$/s);
  const small = [...text.matchAll(/^Events\.small\(.*\n\nAllocation Times: (\d+)$/gm)];
  const count = small.reduce((sum, [, times]) => sum + Number(times), 0);
  assert.ok(Math.abs(count / (100 * 256 * 640) - 1) < 0.1, `${count}`);
});

test("JXPerf's two commands write their files beside the recording", { skip: !!spawnSync('python3').error && 'no python3' }, async () => {
  const cwd = path.dirname(file);
  await succeed([compat('process_raw_data.py')], { cwd });
  assert.equal(fs.readFileSync(path.join(cwd, 'agent-data'), 'utf8'), silentStores);

  const source = path.join(fs.realpathSync(cwd), 'my src/demo/A.java');
  fs.mkdirSync(path.dirname(source), { recursive: true });
  fs.writeFileSync(source, `package demo;${'\n'.repeat(9)}class App {}`);
  await succeed([compat('process_raw_data_to_vscode.py'), 'my src'], { cwd });
  const at = (...methods) => methods.map((method) => `demo.App.${method} ${source}:7`);
  assert.deepEqual(readDrcctprof(path.join(cwd, 'test.drcctprof')), {
    metric: 'silent-store wasted accesses',
    samples: [
      { frames: at('main', 'fill', 'reset'), weight: 40 },
      { frames: [...at('main', 'main'), 'jint_fill :0'], weight: 20 },
    ],
  });
  assert.match((await run([compat('process_raw_data_to_vscode.py')], { cwd })).stderr, /^Usage: .* SOURCE_FOLDER/);
});
