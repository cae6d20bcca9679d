// The agent on its own: `java -agentpath:libjitsight.so=OPTIONS`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  Service, agent, assertHoldsWork, defaultJdk, java, jitsight, reportJson, run, scratch, succeed,
  testOnEachJdk,
} from './support/index.js';

async function runWith(options, jdk = defaultJdk, cwd = scratch()) {
  const result = await run(java(jdk, `-agentpath:${agent}${options}`, 'Split', 0.3), { cwd });
  assert.equal(result.status, 0, result.stderr);
  assert.equal(result.stdout, 'done\n');
  return { cwd, files: fs.readdirSync(cwd).sort(), ...result };
}

testOnEachJdk('-agentpath records with no launcher', async (t, jdk) => {
  const { cwd } = await runWith('=event=cpu@5ms,event=wall,file=out.data', jdk);
  const file = path.join(cwd, 'out.data');
  assert.deepEqual(Object.keys((await reportJson(file)).events).sort(), ['cpu', 'wall']);
  await assertHoldsWork(file, 0.3, 0.005);
});

test('with no options it records cpu to jitsight.data, and keeps an earlier file', async () => {
  const cwd = scratch();
  fs.writeFileSync(path.join(cwd, 'jitsight.data'), 'JITSIGHT earlier');
  await runWith('', defaultJdk, cwd);
  await assertHoldsWork(path.join(cwd, 'jitsight.data'), 0.3);
  assert.equal(fs.readFileSync(path.join(cwd, 'jitsight.data.old'), 'utf8'), 'JITSIGHT earlier');
});

test('letter case and spaces in the options do not matter', async () => {
  const { cwd } = await runWith('=Event=CPU, Interval = 5MS, FILE=Out.data,');
  await assertHoldsWork(path.join(cwd, 'Out.data'), 0.3, 0.005);
});

for (const [options, message] of [
  ['=event=cpus', /unknown event 'cpus'/],
  ['=colour=red', /unknown option 'colour'/],
  ['=file=no/such/folder.data', /cannot write 'no\/such\/folder.data'/],
]) {
  test(`the bad options ${options} give a message, and the JVM runs on`, async () => {
    const { stderr, files } = await runWith(options);
    assert.match(stderr, message);
    assert.deepEqual(files, []);
  });
}

test('stop ends a recording that -agentpath began, and another can follow', async (t) => {
  const file = path.join(scratch(), 'out.data');
  const service = await Service.start(t, { flags: [`-agentpath:${agent}=file=${file}`] });
  await service.obey('work 0.2');
  const stopped = await jitsight(['stop', '-p', service.pid]);
  assert.ok(stopped.stderr.includes(`wrote ${file}`), stopped.stderr);
  await assertHoldsWork((await service.record(t, { seconds: 0.5 })).file, 0.5);
  await service.finishUnharmed();
  await assertHoldsWork(file, 0.2);
});

test('the agent needs only the C library, and exports only its entry points', async () => {
  const { stdout: dynamic } = await succeed(['readelf', '--dynamic', agent]);
  const needed = [...dynamic.matchAll(/\(NEEDED\).*\[(.*)\]/g)].map((match) => match[1]);
  assert.deepEqual(
    needed.filter((name) => !name.startsWith('ld-linux')),
    ['libc.so.6'],
  );
  const { stdout: symbols } = await succeed(['nm', '--dynamic', '--defined-only', '-j', agent]);
  assert.ok(symbols.includes('Agent_OnLoad'));
  assert.deepEqual(
    symbols.split('\n').filter((name) => name && !name.startsWith('Agent_On')),
    [],
  );
});
