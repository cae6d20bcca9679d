// Time in the signal handler for each sample.
import {
  besidePeer, clocked, interleave, jdk, median, ourAgent, peerAgent, peerVariant, printTable,
  reportJson, succeed, workload, workloadNames,
} from './support/index.js';

const count = 5,
  seconds = 3,
  interval = '1ms';

/** @param {string} name */
async function ourMicros(name) {
  const { file, option } = ourAgent(interval);
  await succeed(workload(jdk, name, seconds, [option]));
  const { cost, events } = await reportJson(file);
  return (1e6 * cost.handler_seconds) / events.cpu.walks;
}

/**
 * @param {string} name
 * @param {number[]} walks Gets the part that the peer says its stack walk took.
 */
async function peerMicros(name, walks) {
  const clock = await clocked(
    workload(jdk, name, seconds, [peerAgent(interval, 'features=stats')]),
  );
  const nanos = /Collected \d+ stacks, avg time = (\d+) ns/.exec(clock.output)?.[1];
  if (!nanos) throw new Error(`async-profiler printed no statistics:\n${clock.output}`);
  walks.push(Number(nanos) / 1000);
  return (1e6 * clock.handler_seconds) / clock.signals;
}

const rows = [];
for (const name of workloadNames) {
  /** @type {number[]} */
  const walks = [];
  const rounds = await interleave(count, {
    ours: () => ourMicros(name),
    ...peerVariant(() => peerMicros(name, walks)),
  });
  rows.push({
    workload: name,
    ...besidePeer(rounds, 'ours', 0.5),
    ...(walks.length > 0 && { 'its walk alone': median(walks).toFixed(1) }),
  });
}
printTable(
  `Microseconds in the handler: ${jdk.name}, cpu@${interval}, ${count} runs of ${seconds} s`,
  rows,
);
