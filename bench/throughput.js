// Sets the overhead's sum beside the throughput that is lost, at ten times the default `cpu` rate.
import {
  crossCheck, jdk, measureTicks, ourAgent, printTable, reportJson, succeed, workload, workloadNames,
} from './support/index.js';

const count = 6,
  seconds = 3;
const ticks = await measureTicks();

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
    const spent = ticks.of(cost) + cost.handler_seconds + cost.agent_cpu_seconds;
    return { units, percent: (100 * spent) / cost.process_cpu_seconds };
  };
  return crossCheck(name, count, () => unitsOfWork(program([])), profiled);
}

/** @type {Record<string, string>[]} */
const rows = [];
for (const name of workloadNames) {
  rows.push(await measure(name, (options) => workload(jdk, name, seconds, options)));
}
printTable(`Percent at cpu@1ms: ${jdk.name}, ${count} runs of ${seconds} s`, rows);
