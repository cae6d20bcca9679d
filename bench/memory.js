// What a profiler adds to the resident memory of a JVM at work.
import {
  besidePeer, estimate, interleave, isChosen, java, jdk, ourAgent, peerAgent, peerVariant,
  printTable, residentMebibytes, withInterval, workload, workloadNames,
} from './support/index.js';

const count = 5,
  seconds = 4,
  interval = '10ms';

/**
 * "classes" defines and unloads classes without end, which a profiler's tables must not follow.
 * @param {string} name
 * @param {string[]} options
 */
function mebibytes(name, ...options) {
  const forever = 10 * seconds;
  const command =
    name === 'classes' ? java(jdk, ...options, 'Stress', name, forever) : workload(jdk, name, forever, options);
  return residentMebibytes(command, seconds);
}

const rows = [];
for (const name of [...workloadNames, ...['classes'].filter(isChosen)]) {
  const rounds = await interleave(count, {
    none: () => mebibytes(name),
    again: () => mebibytes(name),
    ours: () => mebibytes(name, ourAgent(interval).option),
    ...peerVariant(() => mebibytes(name, peerAgent(interval))),
  });
  const noise = withInterval(
    estimate(rounds, (round) => round.again - round.none),
    1,
  );
  rows.push({ workload: name, 'A/A': noise, ...besidePeer(rounds, 'ours', 0.5) });
}
printTable(
  `MiB of resident memory added after ${seconds} s: ${jdk.name}, cpu@${interval}, ${count} runs`,
  rows,
);
