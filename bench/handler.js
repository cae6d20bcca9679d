// Time in the signal handler for each sample, by each profiler's own clock.
import {
  besidePeer, interleave, jdk, ourAgent, peerAgent, peerVariant, printTable, reportJson, succeed,
  workload, workloadNames,
} from './support/index.js';

const rounds = 5,
  seconds = 3,
  interval = '1ms';

/** @param {string} name */
async function ourMicros(name) {
  const { file, option } = ourAgent(interval);
  await succeed(workload(jdk, name, seconds, [option]));
  const { cost } = await reportJson(file);
  return (1e6 * cost.handler_seconds) / cost.signals;
}

/** @param {string} name */
async function peerMicros(name) {
  const option = peerAgent(interval, 'features=stats');
  const { stdout, stderr } = await succeed(workload(jdk, name, seconds, [option]));
  const nanos = /Collected \d+ stacks, avg time = (\d+) ns/.exec(stdout + stderr)?.[1];
  if (!nanos) throw new Error(`async-profiler printed no statistics:\n${stdout}${stderr}`);
  return Number(nanos) / 1000;
}

const rows = [];
for (const name of workloadNames) {
  const variants = { ours: () => ourMicros(name), ...peerVariant(() => peerMicros(name)) };
  rows.push({ workload: name, ...besidePeer(await interleave(rounds, variants), 'ours', 0.5) });
}
printTable(
  `Microseconds in the handler: ${jdk.name}, cpu@${interval}, ${rounds} runs of ${seconds} s`,
  rows,
);
