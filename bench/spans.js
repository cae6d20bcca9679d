// What opening and closing a span costs, beside an empty call.
import { javaWithApi } from '../tests/e2e/support/java-api.js';
import {
  estimate, jdk, ourAgent, printTable, scratch, succeed, withInterval,
} from './support/index.js';

const count = 8;

/** @param {string[]} more */
async function nanos(...more) {
  const options = ['-XX:CompileCommand=quiet', '-XX:CompileCommand=dontinline,SpanCost::empty', ...more];
  const command = javaWithApi(jdk, 'bench/workloads/SpanCost.java', { options });
  const [call, span] = (await succeed(command, { cwd: scratch() })).stdout.split(' ').map(Number);
  return { call, span };
}

/** @param {string[]} options */
async function figures(...options) {
  const runs = [];
  while (runs.length < count) runs.push(await nanos(...options));
  return {
    'empty call, ns': withInterval(estimate(runs, ({ call }) => call), 1),
    'in a span, ns': withInterval(estimate(runs, ({ span }) => span), 1),
    ratio: withInterval(estimate(runs, ({ call, span }) => span / call), 1),
  };
}

printTable(`A span with a 32-character id around an empty call: ${jdk.name}, ${count} runs`, [
  { JVM: 'not recording', ...(await figures()) },
  { JVM: 'cpu@10ms', ...(await figures(ourAgent('10ms').option)) },
]);
