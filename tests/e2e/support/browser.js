// Opens jitsight's pages in Chromium.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { launchChromium, chromiumPath } from './chromium.js';
import { binary } from './jitsight.js';
import { scratch, succeed } from './processes.js';

/** @import { Browser, BrowserContextOptions, Page } from 'playwright-core' */

export const rowHeight = 20;

/** @type {Promise<Browser> | undefined} */
let browser;
after(async () => (await browser)?.close());

/**
 * @param {string} title
 * @param {(t: import('node:test').TestContext) => Promise<void>} body
 * @param {() => string | false} lack Another reason to skip it.
 */
export function testInBrowser(title, body, lack = () => false) {
  test(title, { skip: chromiumPath ? lack() : 'no chromium' }, body);
}

/**
 * Every page must get by with no error, no dialog and no request but that for its own file.
 * @param {string[]} command The words of `jitsight report` or `jitsight diff`, without `-o`.
 * @param {string} fragment
 * @param {(page: Page) => Promise<void>} body
 * @param {BrowserContextOptions} [options]
 */
export async function withPage(command, fragment, body, options) {
  const file = path.join(scratch(), 'page.html');
  await succeed([binary, ...command, '-o', file]);
  const url = pathToFileURL(file).href;
  const page = await (await (browser ??= launchChromium())).newPage({ offline: true, ...options });
  /** @type {string[]} */
  const troubles = [];
  page.on('console', (message) => message.type() === 'error' && troubles.push(message.text()));
  page.on('pageerror', (error) => troubles.push(error.stack ?? error.message));
  page.on('dialog', (dialog) => troubles.push('dialog') && dialog.dismiss());
  page.on('request', (request) => request.url().split('#')[0] !== url && troubles.push(request.url()));
  try {
    await page.goto(`${url}#${fragment}`);
    assert.deepEqual(troubles, []);
    await body(page);
  } finally {
    await page.close();
    fs.rmSync(file);
    assert.deepEqual(troubles, []);
  }
}

/** @type {(page: Page, title: string) => Promise<void>} */
export const openView = (page, title) => page.locator('#views').getByRole('link', { name: title }).click();

/** @type {(page: Page, name: string) => Promise<void>} */
export const openEvent = (page, name) => page.locator('#events').getByRole('link', { name, exact: true }).click();

/**
 * Each row of the tables there, with single spaces between its words.
 * @param {Page} page
 * @param {string} selector
 */
export async function rowsOf(page, selector) {
  const rows = await page.locator(`${selector} tbody tr`).allInnerTexts();
  return rows.map((row) => row.trim().replace(/\s+/g, ' '));
}

/**
 * @param {Page} page
 * @param {number} row Row 0 is "all".
 * @param {number} across From 0 to 1.
 * @returns {Promise<[number, number]>}
 */
export async function pointAt(page, row, across) {
  const { x, y, width } = (await page.locator('#graph').boundingBox()) ?? assert.fail('no graph');
  return [x + across * width, y + (row + 0.5) * rowHeight];
}

/** @type {(page: Page, row: number, across: number) => Promise<string>} */
export async function tooltipAt(page, row, across) {
  await page.mouse.move(...(await pointAt(page, row, across)));
  return page.innerText('#tooltip');
}

/**
 * The colours in a small patch of a box, above its text.
 * @type {(page: Page, row: number, across: number) => Promise<string[]>}
 */
export function coloursAt(page, row, across) {
  return page.locator('#graph').evaluate((/** @type {HTMLCanvasElement} */ canvas, [y, x]) => {
    const data = canvas.getContext('2d')?.getImageData(x * canvas.width, y, 6, 2).data ?? [];
    const colours = new Set();
    for (let i = 0; i < data.length; i += 4) {
      const hex = [...data.slice(i, i + 3)].map((value) => value.toString(16).padStart(2, '0')).join('');
      colours.add(data[i + 3] === 255 ? `#${hex}` : data[i + 3] === 0 ? 'empty' : 'faded');
    }
    return [...colours];
  }, [row * rowHeight + 2, across]);
}

/** @type {(page: Page, name: string) => Promise<string>} A property of the style sheet. */
export const colourNamed = (page, name) =>
  page.evaluate((property) => getComputedStyle(document.body).getPropertyValue(property), `--${name}`);
