// Sets the overhead's sum beside the throughput that is lost, at ten times the default `cpu` rate.
import {
  crossCheck, isChosen, java, jdk, jdkOf, ourAgent, printTable, reportJson, secondsEach, succeed,
  workload, workloadNames,
} from './support/index.js';

const count = 6,
  seconds = 3;
const signalSeconds = await secondsEach('signal_cost');

/** @param {string[]} command */
async function unitsOfWork(command) {
  return Number(/units=(\d+)/.exec((await succeed(command)).stdout)?.[1]);
}

/**
 * @param {string} name
 * @param {(options: string[]) => string[]} program
 */
function measure(name, program) {
  const profiled = async () => {
    const { file, option } = ourAgent('1ms');
    const units = await unitsOfWork(program([option]));
    const { cost } = await reportJson(file);
    const spent = cost.signals * signalSeconds + cost.handler_seconds + cost.agent_cpu_seconds;
    return { units, percent: (100 * spent) / cost.process_cpu_seconds };
  };
  return crossCheck(name, count, () => unitsOfWork(program([])), profiled);
}

/** @type {Record<string, string>[]} */
const rows = [];
for (const name of workloadNames) {
  rows.push(await measure(name, (options) => workload(jdk, name, seconds, options)));
}
if (isChosen('vthreads')) {
  const recent = jdk.version >= 21 ? jdk : (jdkOf(25) ?? jdkOf(21));
  rows.push(
    recent
      ? await measure(`vthreads (${recent.name})`, (options) =>
          java(recent, ...options, 'Yielding', seconds),
        )
      : { workload: 'vthreads (skipped: needs JDK 21)' },
  );
}
printTable(`Percent at cpu@1ms: ${jdk.name}, ${count} runs of ${seconds} s`, rows);
