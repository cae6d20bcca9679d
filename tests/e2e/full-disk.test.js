// A real file system that fills up: a small tmpfs, in a mount namespace of the test's own.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  Service, agent, binary, isRoot, jitsight, reportJson, reportStacks, scratch, start, until,
  warningCodes, weight,
} from './support/index.js';
import { writeRecording } from './support/recordings.js';

const unshare = ['unshare', '--mount', ...(isRoot ? [] : ['--map-root-user'])];
const mayMount = spawnSync(unshare[0], [...unshare.slice(1), 'mount', '-t', 'tmpfs', 'none', scratch()]).status === 0;
const options = { skip: !mayMount && 'this user cannot mount a tmpfs in a namespace' };

const earlier = fs.readFileSync(writeRecording({ cpu: [{ frames: ['c2:Earlier.run'], weight: 7 }] }));

/** A disk that holds an earlier recording. All reach it through the process that mounted it. */
async function smallDisk(t) {
  const point = scratch();
  const holder = start(t, [...unshare, 'sh', '-c', 'mount -t tmpfs -o size=2m none "$0" && echo mounted && cat', point]);
  await holder.printed(/mounted/);
  const folder = `/proc/${holder.pid}/root${point}`;
  const file = path.join(folder, 'test.data');
  fs.writeFileSync(file, earlier);
  const fill = () => assert.throws(() => fs.writeFileSync(`${folder}/filler`, Buffer.alloc(4 << 20)), /ENOSPC/);
  return { folder, file, fill };
}

const agentOption = (file) => `-agentpath:${agent}=interval=1ms,file=${file}`;

/** Each way starts a service and its recording, and gives what has been said so far. */
const ways = {
  'record --': async (t, file) => {
    const service = await Service.start(t, { under: [binary, 'record', '-i', '1ms', '-o', file, '--'] });
    return { service, words: () => service.process.stderr };
  },
  '-agentpath': async (t, file) => {
    const service = await Service.start(t, { flags: [agentOption(file)] });
    return { service, words: () => service.process.stderr };
  },
  'record -p': async (t, file) => {
    const service = await Service.start(t);
    const recorder = start(t, [binary, 'record', '-p', `${service.pid}`, '-i', '1ms', '-o', file]);
    await recorder.printed(/recording process|not recorded/);
    recorder.ended.then(({ status }) => (recorder.stderr += `status ${status}`));
    return { service, words: () => (recorder.stderr.endsWith('status 1') ? recorder.stderr : '') };
  },
  'record --detach': async (t, file) => {
    const service = await Service.start(t);
    const { stderr } = await jitsight(['record', '--detach', '-p', service.pid, '-i', '1ms', '-o', file]);
    const status = () => jitsight(['status', '-p', service.pid]);
    return { service, words: async () => stderr + Object.values(await status()).join('') };
  },
};

const toldOfFullDisk = (words) => until('a message', async () => /No space left on device/.test(await words()));

for (const [way, begin] of Object.entries(ways)) {
  test(`a disk that fills stops ${way} with a message, and the file opens`, options, async (t) => {
    const { file, fill } = await smallDisk(t);
    const { service, words } = await begin(t, file);
    await service.obey('work 0.2');
    await until('the work in the file', async () => weight(await reportStacks(file), 'Split.work') >= 100);
    fill();
    await toldOfFullDisk(words);
    await service.obey('work 0.05');
    await service.finishUnharmed();

    assert.ok(weight(await reportStacks(file), 'Split.work') >= 100);
    const codes = warningCodes(await reportJson(file));
    assert.ok(codes.includes('unfinished-recording') && !codes.includes('damaged-recording'), `${codes}`);
    assert.deepEqual(fs.readFileSync(`${file}.old`), earlier);
  });

  test(`on a disk that is full, ${way} says so and leaves the earlier recording in place`, options, async (t) => {
    const { folder, file, fill } = await smallDisk(t);
    fill();
    const { service, words } = await begin(t, file);
    await toldOfFullDisk(words);
    await service.obey('work 0.05');
    await service.finishUnharmed();
    assert.deepEqual(fs.readdirSync(folder).sort(), ['filler', 'test.data']);
    assert.deepEqual(fs.readFileSync(file), earlier);
  });
}
