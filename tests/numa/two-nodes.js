// numa in an emulated machine with two nodes. scripts/test-numa runs this, and names the kernel.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  agent, defaultJdk, jitsight, lineOf, reportJson, scratch, testClassPath,
} from '../e2e/support/index.js';

const readers = { apart: 1, pinned: 0 };

const init = `#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/bin
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs devtmpfs /dev
${Object.entries(readers).map(([name, cpu]) => `
/jdk/bin/java -agentpath:/libjitsight.so=event=numa,file=/tmp/${name} -Xmx192m -XX:+UseSerialGC \\
  -XX:TieredStopAtLevel=1 -Djdk.lang.Process.launchMechanism=VFORK -cp /classes TwoNodes 0 ${cpu} 3
echo "${name}=$(base64 -w0 /tmp/${name})"`).join('\n')}
poweroff -f
`;

/** The whole guest is its initial file system. */
function makeImage() {
  const root = scratch();
  const copy = (/** @type {string} */ from, to = from) =>
    fs.cpSync(fs.realpathSync(from), path.join(root, to), { recursive: true });
  const libraries = ['java', 'jli', 'jimage', 'net', 'nio', 'zip', 'verify'].map((name) => `lib/lib${name}.so`);
  const programs = ['bin/java', 'lib/server/libjvm.so', ...libraries];
  const data = ['lib/modules', 'lib/jvm.cfg', 'lib/server/classes.jsa', 'conf/security/java.security'];
  for (const file of [...programs, ...data]) {
    if (fs.existsSync(path.join(defaultJdk.home, file))) copy(path.join(defaultJdk.home, file), `jdk/${file}`);
  }
  const busybox = execFileSync('sh', ['-c', 'command -v busybox']).toString().trim();
  const needs = execFileSync('sh', ['-c', 'ldd "$@" || true', 'sh', agent, busybox,
    ...programs.map((file) => path.join(defaultJdk.home, file))], { stdio: 'pipe' }).toString();
  for (const library of new Set(needs.match(/(?<=\s)\/\S+(?= \()/g))) {
    if (!library.startsWith(fs.realpathSync(defaultJdk.home))) copy(library);
  }
  copy(busybox, 'bin/busybox');
  copy(agent, 'libjitsight.so');
  copy(testClassPath(), 'classes');
  for (const folder of ['proc', 'sys', 'dev', 'tmp']) fs.mkdirSync(path.join(root, folder));
  fs.writeFileSync(path.join(root, 'init'), init, { mode: 0o755 });
  const image = path.join(scratch(), 'initrd');
  execFileSync('sh', ['-c', 'find . | cpio --quiet -o -H newc > "$0"', image], { cwd: root });
  return image;
}

const nodes = [0, 1].flatMap((n) => [
  '-object', `memory-backend-ram,id=m${n},size=512M`, '-numa', `node,nodeid=${n},cpus=${n},memdev=m${n}`,
]);
// The kernel's balancing would move the array to its reader, and a huge page may be there before it.
const output = execFileSync('qemu-system-x86_64', [
  '-accel', 'tcg', '-cpu', 'Nehalem', '-m', '1G', '-smp', '2,sockets=2', ...nodes, '-nic', 'none',
  '-display', 'none', '-serial', 'stdio', '-monitor', 'none', '-no-reboot',
  '-kernel', String(process.env.JITSIGHT_KERNEL), '-initrd', makeImage(),
  '-append', 'console=ttyS0 quiet panic=-1 numa_balancing=disable transparent_hugepage=never',
], { timeout: 600_000, stdio: ['ignore', 'pipe', 'inherit'] }).toString();

/**
 * @param {import('node:test').TestContext} t
 * @param {string} name
 */
async function mismatchOf(t, name) {
  const bytes = new RegExp(`^${name}=(\\S+)`, 'm').exec(output)?.[1];
  assert.ok(bytes, output);
  const file = path.join(scratch(), 'test.data');
  fs.writeFileSync(file, Buffer.from(bytes, 'base64'));
  const { numa } = (await reportJson(file)).events;
  t.diagnostic(`match ${numa.match}, mismatch ${numa.mismatch}: ${JSON.stringify(numa.counts)}`);
  const site = numa.sites.find((/** @type {any} */ s) => s.first_blamed?.line === lineOf('TwoNodes', '// the array'));
  assert.deepEqual([numa.nodes, site.class, site.site, site.node], [2, 'long[]', 'observed', 0], output.replace(/=\S{99,}/g, ''));
  assert.ok(site.samples > 100, `only ${site.samples} samples`);
  t.diagnostic(`the array: match ${site.match}, mismatch ${site.mismatch}`);
  const { stdout } = await jitsight(['report', file]);
  assert.match(stdout, /long\[\], mostly on node 0: match .* mismatch /);
  assert.equal(/\[remote-memory\]/.test(stdout), name === 'apart');
  return site.mismatch_fraction;
}

test('an array that is read from the other node has at least 90% mismatch', async (t) => {
  assert.ok((await mismatchOf(t, 'apart')) >= 0.9);
});

test('pinned to one node it has under 10%', async (t) => {
  assert.ok((await mismatchOf(t, 'pinned')) < 0.1);
});
