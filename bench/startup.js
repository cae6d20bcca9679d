// What a profiler adds to the life of a JVM that does next to nothing, writing its file included.
import {
  besidePeer, binary, estimate, interleave, java, jdk, ourAgent, peerAgent, peerVariant, printTable,
  scratch, succeed, withInterval,
} from './support/index.js';

const count = 30,
  interval = '10ms';

/** @param {string[]} options */
const program = (...options) => java(jdk, ...options, 'Echo', 0);

/** @param {string[]} command */
async function millis(command) {
  const cwd = scratch();
  const began = performance.now();
  await succeed(command, { cwd });
  return performance.now() - began;
}

const rounds = await interleave(count, {
  none: () => millis(program()),
  again: () => millis(program()),
  agent: () => millis(program(ourAgent(interval).option)),
  record: () => millis([binary, 'record', '--', ...program()]),
  ...peerVariant(() => millis(program(peerAgent(interval)))),
});

const alone = estimate(rounds, (round) => round.none).value.toFixed(0);
printTable(
  `Milliseconds added to a start-up of ${alone} ms: ${jdk.name}, cpu@${interval}, ${count} runs`,
  [
    { 'started by': '-agentpath', ...besidePeer(rounds, 'agent', 0.25) },
    { 'started by': 'jitsight record', ...besidePeer(rounds, 'record', 0.25) },
    {
      'started by': 'no profiler (A/A)',
      jitsight: withInterval(
        estimate(rounds, (round) => round.again - round.none),
        1,
      ),
    },
  ],
);
