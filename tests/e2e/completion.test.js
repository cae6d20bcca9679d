// The man page and the shells' completion, against what --help prints.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Service, binary, buildFolder, scratch, start, succeed } from './support/index.js';

/** @param {string} name */
const made = (name) => path.join(buildFolder, 'packaging', name);
/** @param {string} tool */
const needs = (tool) => ({ skip: spawnSync(tool, ['--version']).status !== 0 && `${tool} is absent` });
/** @param {string} command */
const help = async (command) => (await succeed([binary, ...command.split(' ').filter(Boolean), '--help'])).stdout;
/** @param {string} text */
const commandsIn = (text) => text.match(/(?<=^ {2})[a-z]+(?= {2})/gm) ?? [];
/** @param {string} text */
const optionsIn = (text) => (text.match(/(?<=^ {2})-[-,a-z]+/gm) ?? []).flatMap((names) => names.split(','));

const top = commandsIn(await help(''));
const commands = [...top, ...commandsIn(await help('perf')).map((name) => `perf ${name}`)];

/** What bash offers for the last of the words. @param {string[]} words */
async function offers(...words) {
  const script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _jitsight; echo "${COMPREPLY[*]}"';
  const { stdout, stderr } = await succeed(['bash', '-c', script, made('jitsight.bash'), binary, ...words]);
  assert.equal(stderr, '');
  return stdout.match(/\S+/g) ?? [];
}

test('the man page has each command with each of its options', needs('groff'), async () => {
  const { stdout, stderr } = await succeed(['groff', '-man', '-ww', '-Tascii', '-P-cbou', made('jitsight.1')]);
  assert.equal(stderr, '');
  const sections = stdout.split(/^ {3}jitsight /m);
  assert.ok(commands.includes('record') && commands.includes('perf map'));
  for (const command of commands) {
    const text = await help(command);
    const title = text === (await help('perf')) ? 'perf' : command;
    const words = sections.find((section) => section.startsWith(`${title}\n`))?.split(/[\s,[]+/);
    assert.ok(words, command);
    assert.deepEqual(optionsIn(text).filter((name) => !/^-(h|-help)$/.test(name) && !words.includes(name)), []);
  }
});

test('bash completes each command and each of its options', async () => {
  assert.deepEqual(await offers(''), top);
  for (const command of commands) {
    assert.deepEqual(await offers(...command.split(' '), '-'), optionsIn(await help(command)), command);
  }
});

test('bash completes values and running JVMs, and leaves files and commands to the shell', async (t) => {
  assert.deepEqual(await offers('record', '-e', 'cpu,wal'), ['cpu,wall']);
  assert.deepEqual(await offers('report', 'a.data', '--format', '=', 'pp'), ['pprof']);
  assert.deepEqual(await offers('diff', '--sort', ''), ['self', 'total']);
  assert.deepEqual(await offers('report', '-o', ''), []);
  assert.deepEqual(await offers('report', ''), []);
  assert.deepEqual(await offers('record', '--', 'java', '--d'), []);
  const service = await Service.start(t);
  assert.ok((await offers('stop', '-p', '')).includes(String(service.pid)));
  await service.finishUnharmed();
});

test('zsh completes commands, options, values and files on Tab', needs('zsh'), async (t) => {
  const cwd = scratch();
  fs.copyFileSync(made('jitsight.zsh'), path.join(cwd, '_jitsight'));
  fs.writeFileSync(path.join(cwd, 'monday.data'), '');
  fs.writeFileSync(path.join(cwd, '.zshrc'), `fpath=(${cwd} $fpath); autoload compinit; compinit -u -D
    jitsight() { echo "ran[$*]" }; PS1='ready> '`);
  const shell = start(t, ['script', '-qc', 'zsh -d -i', '/dev/null'], { cwd, env: { ZDOTDIR: cwd, TERM: 'xterm' } });
  await shell.printed(/ready> /);
  for (const [typed, completed] of [
    ['reco\t--recom\t-e cpu,wal\t', 'record --recompile -e cpu,wall'],
    ['report --format=pp\tmon\t', 'report --format=pprof monday.data'],
    ['perf ji\t--source-r\t', 'perf jitdump --source-root'],
  ]) {
    shell.stdout = '';
    shell.child.stdin.write(`jitsight ${typed}\n`);
    assert.equal((await shell.printed(/ran\[(.*)\]/))[1], completed);
  }
  await shell.finish('exit\n');
});
