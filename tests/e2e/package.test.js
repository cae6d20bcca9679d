// `cmake --install` and CPack's packages, from the build at hand. scripts/test-packages goes further.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  Service, assertHoldsWork, buildFolder, defaultJdk, java, ordinaryUser, projectFolder, run, scratch, succeed,
  testClassPath,
} from './support/index.js';

/** @param {string} folder @param {string[]} tests As `find` takes them. */
async function find(folder, ...tests) {
  return (await succeed(['find', folder, ...tests])).stdout.split('\n').filter(Boolean);
}

/** @param {string} mask @param {string[]} command */
const withUmask = (mask, ...command) => succeed(['sh', '-c', 'umask $0 && exec "$@"', mask, ...command]);

/** @param {string} generator @param {string} ending */
async function pack(generator, ending) {
  const folder = scratch();
  await withUmask('077', 'cpack', '-G', generator, '--config', path.join(buildFolder, 'CPackConfig.cmake'), '-B', folder);
  return (await find(folder, '-maxdepth', '1', '-name', `*${ending}`))[0];
}

/** Moves the tree, and uses it as an ordinary user through a link on PATH. @param {string} from */
async function assertWorksWhenMoved(from) {
  const cwd = scratch();
  const prefix = path.join(cwd, 'my tools');
  fs.renameSync(from, prefix);
  fs.chmodSync(prefix, 0o755);
  for (const link of await find(prefix, '-type', 'l')) assert.ok(fs.realpathSync(link).startsWith(prefix), link);
  const mentions = await run(['grep', '-rlF', buildFolder, prefix]);
  assert.deepEqual([mentions.status, mentions.stdout], [1, '']);

  const binary = path.join(prefix, 'bin/jitsight');
  const { stdout: libraries } = await succeed(['ldd', binary]);
  assert.ok(/libZydis\S* => (.*) \(/.exec(libraries)?.[1].startsWith(prefix), libraries);
  assert.doesNotMatch(libraries, /libzip|libcrypto|libcurl/);

  fs.symlinkSync(binary, path.join(cwd, 'jitsight'));
  const options = { cwd, env: { PATH: `${cwd}:${process.env.PATH}` }, user: ordinaryUser };
  await succeed(['jitsight', 'record', '--', ...java(defaultJdk, 'Split', 0.3)], options);
  await assertHoldsWork(path.join(cwd, 'jitsight.data'), 0.3);
  assert.match((await succeed(['jitsight', 'report'], options)).stdout, /Split\./);
  const older = await succeed([path.join(prefix, 'lib/jitsight/compat/jitdump'), '--version']);
  assert.match(older.stdout, /^jitsight \d/);
  return prefix;
}

test('an installed tree works when moved: to launch, to attach, with -agentpath and from Java', async (t) => {
  const installed = scratch();
  await withUmask('022', 'cmake', '--install', buildFolder, '--prefix', installed);
  const prefix = await assertWorksWhenMoved(installed);

  const [attached, alone] = ['attached', 'alone'].map((name) => path.join(scratch(), name));
  const service = await Service.start(t);
  await succeed([path.join(prefix, 'bin/jitsight'), 'record', '-p', String(service.pid), '-d', '100ms', '-o', attached]);
  await service.finishUnharmed();
  await succeed(java(defaultJdk, `-agentpath:${prefix}/lib/libjitsight.so=file=${alone}`, 'Split', 0.3));
  await assertHoldsWork(alone, 0.3);

  const cwd = scratch();
  fs.writeFileSync(path.join(cwd, 'Own.java'), `class Own { public static void main(String[] a) throws Exception {
    jitsight.api.Jitsight.start("file=own.data"); Split.main(a); jitsight.api.Jitsight.stop(); } }`);
  const classPath = `${prefix}/lib/jitsight.jar:${testClassPath()}`;
  await succeed([defaultJdk.java, '-cp', classPath, 'Own.java', '0.3'], { cwd });
  await assertHoldsWork(path.join(cwd, 'own.data'), 0.3);
});

test('the tarball holds one folder, is named after the glibc that it needs, and works', async () => {
  const tarball = await pack('TGZ', '.tar.gz');
  const folder = scratch();
  await succeed(['tar', '-xpf', tarball, '-C', folder]);
  const name = path.basename(tarball, '.tar.gz');
  assert.deepEqual(fs.readdirSync(folder), [name]);
  const prefix = await assertWorksWhenMoved(path.join(folder, name));
  assert.deepEqual(await find(prefix, '!', '-perm', '-o=r'), []);

  const programs = await find(prefix, '-type', 'f', '(', '-name', '*.so*', '-o', '-name', 'jitsight', '-path', '*/bin/*', ')');
  const { stdout } = await succeed(['readelf', '--version-info', ...programs]);
  const newest = Math.max(...[...stdout.matchAll(/GLIBC_2\.(\d+)/g)].map((match) => Number(match[1])));
  assert.match(name, new RegExp(`-glibc2\\.${newest}$`));
});

const noDpkg = spawnSync('dpkg-shlibdeps', ['--version']).status !== 0 && 'dpkg-shlibdeps is absent';

test("the .deb takes no other package's names, asks for no Zydis, and works", { skip: noDpkg }, async () => {
  const deb = await pack('DEB', '.deb');
  const { stdout: depends } = await succeed(['dpkg-deb', '--field', deb, 'Depends']);
  assert.match(depends, /libc6 \(>= /);
  assert.doesNotMatch(depends, /zydis|fmt|libzip/);

  const root = scratch();
  await succeed(['dpkg-deb', '--extract', deb, root]);
  const files = (await find(root, '!', '-type', 'd')).map((file) => path.relative(root, file));
  assert.deepEqual(files.filter((file) => !file.includes('jitsight')), []);
  const prefix = await assertWorksWhenMoved(path.join(root, 'usr'));
  assert.match(fs.readFileSync(path.join(prefix, 'share/doc/jitsight/licenses/Zydis'), 'utf8'), /Florian Bernd/);
});

test('the check of a build refuses an agent with a further library, or a newer glibc', async () => {
  const [agent, loader, program] = ['lib/libjitsight.so', 'lib/libjitsight-loader.so', 'bin/jitsight']
    .map((file) => path.join(buildFolder, file));
  /** @param {string[]} settings */
  const check = async (...settings) => (await run([
    'cmake', '-DOBJDUMP=objdump', `-DLOADER=${loader}`, `-DPROGRAM=${program}`, `-DOUTPUT=${scratch()}/out`,
    ...settings, '-P', path.join(projectFolder, 'packaging/check_needs.cmake'),
  ])).stderr.replace(/\s+/g, ' ');
  assert.equal(await check(`-DGUESTS=${agent}`), '');
  assert.match(await check(`-DGUESTS=${program}`), /Error.* needs \S*libstdc\+\+/);
  assert.match(await check(`-DGUESTS=${agent}`, '-DOLDEST_GLIBC=2.12'), /Error.* needs glibc .* must run on 2\.12/);
});
