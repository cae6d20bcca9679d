// The page, the text and the JSON give the same figures as the stacks that a recording was made of.
import assert from 'node:assert/strict';
import { rowsOf, testInBrowser, withPage } from './support/browser.js';
import { binary, reportJson, succeed } from './support/index.js';
import { writeRecording } from './support/recordings.js';

// Each is the start of the next, for a search that matches too much.
const names = ['a.R.go', 'a.R.goOn', 'a.R.goOnAnd', 'b.S.get', 'b.S.getAll'];
const root = 'a.Main.work';

function randomStacks(seed) {
  const below = (limit) => Math.floor(((seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647) * limit);
  return Array.from({ length: 14 }, (_, i) => ({
    methods: [root, ...Array.from({ length: 1 + below(6) }, () => names[below(names.length)])],
    weight: 10 + below(90), thread: `worker-${i % 3}`, second: 1 + below(8),
  }));
}

const sum = (stacks) => stacks.reduce((all, stack) => all + stack.weight, 0);
const percentsIn = (text) => [...text.matchAll(/([\d.]+)%/g)].map(([, figure]) => Number(figure) / 100);

function assertShares(shown, expected, what) {
  assert.ok(shown.length === expected.length && shown.every((share, i) => Math.abs(share - expected[i]) < 0.00051),
    `${what}: ${shown} for ${expected}`);
}

for (let seed = 1; seed <= 8; ++seed) {
  const event = seed % 2 ? 'cpu' : 'wall';
  testInBrowser(`random ${event} recording ${seed}`, async () => {
    const stacks = randomStacks(seed * 7919);
    const idle = { frames: ['c2:java.util.concurrent.ThreadPoolExecutor.getTask'], weight: 700, waiting: true, thread: 'idle', second: 9 };
    const rows = stacks.map(({ methods, ...rest }) => ({ ...rest, frames: methods.map((name) => `c2:${name}`) }));
    const file = writeRecording({ [event]: event === 'wall' ? [...rows, idle] : rows });
    const share = (test) => sum(stacks.filter(({ methods }) => test(methods))) / sum(stacks);
    const tablesOf = async (...flags) => {
      const entry = (await reportJson(file, ...flags)).events[event];
      return entry.without_idle ?? entry;
    };
    const textOf = async (...flags) => (await succeed([binary, 'report', file, ...flags])).stdout;
    const lineOf = (text, name) => text.split('\n').find((line) => line.split(/\s+/).includes(name)) ?? '';
    const [json, text] = [await tablesOf(), await textOf()];

    await withPage(['report', file], 'view=methods', async (page) => {
      for (const name of names.filter((method) => share((methods) => methods.at(-1) === method) > 0)) {
        const figures = [share((methods) => methods.at(-1) === name), share((methods) => methods.includes(name))];
        const entry = json.methods.find(({ method }) => method === name);
        assertShares([entry.self, entry.total], figures, `JSON ${name}`);
        assertShares(percentsIn(lineOf(text.split('Hottest methods')[1], name)).slice(0, 2), figures, `text ${name}`);
        await page.goto(`${page.url().split('#')[0]}#view=methods&method=${name}`);
        await page.locator('#method-details h2').getByText(name.split('.').at(-1)).waitFor();
        assertShares(percentsIn(lineOf((await rowsOf(page, '#method-table')).join('\n'), name)).slice(0, 2), figures, `page ${name}`);

        const [callers, callersText] = [(await tablesOf('--callers', name)).callers, await textOf('--callers', name)];
        const shown = (await rowsOf(page, '.callers')).join('\n');
        for (const caller of [root, ...names]) {
          const direct = share((methods) => methods[methods.indexOf(name) - 1] === caller);
          const expected = direct > 0 ? [direct] : [];
          assertShares(percentsIn(lineOf(shown, caller)), expected, `page ${caller} calls ${name}`);
          assertShares(callers.filter(({ method }) => method === caller).map((row) => row.share), expected, `JSON ${caller} calls ${name}`);
          if (direct >= 0.02) assert.ok(callersText.includes(`${(100 * direct).toFixed(1)}%`), `text ${caller} calls ${name}`);
        }
        await page.getByRole('link', { name: 'Find in the flame graph' }).click();
        assertShares(percentsIn(await page.innerText('#matches')), [figures[1]], `search ${name}`);
      }
    });
  });
}
