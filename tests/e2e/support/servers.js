// Real servers that run tests/programs/servers/Shop.java on loopback, under wrk.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { defaultJdk } from './jdks.js';
import { binary, projectFolder } from './jitsight.js';
import { scratch, start, succeed } from './processes.js';
import { classPathOf } from './programs.js';

/** @type {Record<string, string[]>} */
const jarNames = {
  Tomcat: ['tomcat10-embed-core', 'tomcat10-annotations-api'],
  Jetty: ['jetty9-server', 'jetty9-http', 'jetty9-io', 'jetty9-util', 'servlet-api'],
  Netty: ['common', 'buffer', 'resolver', 'transport', 'codec', 'codec-http'].map((part) => `netty-${part}`).concat('jctools-core'),
};

/** @param {string} server */
const jarsOf = (server) => jarNames[server].map((name) => `/usr/share/java/${name}.jar`);

/** A reason to skip, or false. @param {string} server */
export function lackOf(server) {
  if (spawnSync('wrk', ['--version']).error) return 'no wrk';
  return !jarsOf(server).every((jar) => fs.existsSync(jar)) && `no ${server}`;
}

/**
 * Attaches to the server while it is under load, and returns the recording.
 * @param {import('node:test').TestContext} t
 * @param {{server: string, fault?: string, connections: number, events: string, under?: string[], flags?: string[]}} setting
 */
export async function recordServer(t, { server, fault = '', connections, events, under = [], flags = [] }) {
  const sources = ['Shop', `${server}Shop`].map((name) => path.join(projectFolder, `tests/programs/servers/${name}.java`));
  const command = [defaultJdk.java, `-Dfault=${fault}`, '-cp', classPathOf(sources, jarsOf(server)), `${server}Shop`];
  const jvm = start(t, [...under, ...command], { cwd: scratch() });
  const [, port] = await jvm.printed(/^port (\d+)$/m);
  start(t, ['wrk', '-t1', `-c${connections}`, '-d60s', `http://127.0.0.1:${port}/`]);
  await setTimeout(2000);
  const file = path.join(scratch(), 'test.data');
  await succeed([binary, 'record', '-p', `${jvm.pid}`, '-e', events, ...flags, '-d', '2', '-o', file]);
  return file;
}
