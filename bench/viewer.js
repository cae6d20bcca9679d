// How long the HTML report of a million samples takes to open and to answer.
/* global location, MouseEvent, requestAnimationFrame */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { launchChromium } from '../tests/e2e/support/chromium.js';
import { binary, buildFolder, estimate, printTable, scratch, succeed, verdict, withInterval } from './support/index.js';

/** @import { Page } from 'playwright-core' */

const count = 5;
/** @type {Record<string, number>} */
const targets = { 'open the summary': 2000, 'open the flame graph': 2000, 'slowest zoom': 100, 'inverse zoom': 100 };

/** The page's clock when the next frame has been drawn. @param {Page} page */
function painted(page) {
  return page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))));
}

/**
 * Milliseconds from a click in an element to the next frame. It must change the URL.
 * @param {Page} page
 * @param {string} selector
 * @param {number[]} at Pixels from its corner.
 * @returns {Promise<number>}
 */
function timeClick(page, selector, at = [1, 1]) {
  return page.locator(selector).evaluate((target, [dx, dy]) => new Promise((resolve) => {
    const [{ x, y }, url, began] = [target.getBoundingClientRect(), location.href, performance.now()];
    target.dispatchEvent(new MouseEvent('click', { clientX: x + dx, clientY: y + dy, cancelable: true }));
    if (location.href === url) throw new Error('the click changed nothing');
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
  }), at);
}

/** Into the widest box of several rows, and out again. @param {Page} page */
async function slowestZoom(page) {
  const times = [];
  for (const row of [1, 3, 8, 15]) {
    times.push(await timeClick(page, '#graph', [0.5, 20 * row + 10]), await timeClick(page, '#reset'));
  }
  return Math.max(...times);
}

const [recording, file] = ['large.data', 'large.html'].map((name) => path.join(scratch(), name));
execFileSync(path.join(buildFolder, 'bench/large_recording'), { stdio: ['ignore', fs.openSync(recording, 'w'), 'inherit'] });
await succeed([binary, 'report', recording, '-o', file]);

const browser = await launchChromium();
/** @type {Record<string, number>[]} */
const rounds = [];
for (let i = 0; i < count; i++) {
  /** @type {Record<string, number>} */
  const round = {};
  for (const [title, view] of [['open the summary', 'summary'], ['open the flame graph', 'flame']]) {
    const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
    await page.goto(`${pathToFileURL(file)}#view=${view}`);
    round[title] = await painted(page);
    if (view === 'flame') {
      round['slowest zoom'] = await slowestZoom(page);
      round.invert = await timeClick(page, '#direction a >> nth=1');
      round['inverse zoom'] = await timeClick(page, '#graph', [0.5, 30]);
      round['list the methods'] = await timeClick(page, '#views a >> text=Methods');
      await timeClick(page, '#views a >> text=Timeline');
      round['choose a thread'] = await timeClick(page, '#lane-names a >> nth=0');
    }
    await page.close();
  }
  rounds.push(round);
}
await browser.close();

printTable(
  `Milliseconds in Chromium, for 1,000,000 samples of 100,000 stacks, ${count} runs`,
  Object.keys(rounds[0]).map((action) => {
    const time = estimate(rounds, (round) => round[action]);
    const target = targets[action];
    return { action, ms: withInterval(time, 0), ...(target && { target: `${target}`, result: verdict(time, target) }) };
  }),
);
