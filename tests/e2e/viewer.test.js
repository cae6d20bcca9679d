// The HTML report, in Chromium.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, test as declare } from 'node:test';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { binary } from './support/jitsight.js';
import { succeed } from './support/processes.js';
import { writeRecording } from './support/recordings.js';

const rowHeight = 20;
const main = 'interpreted:app.Main.main';
const cpu = [
  { frames: [main, 'c2:app.Main.parse', 'inlined:java.util.HashMap.get'], weight: 45 },
  { frames: [main, 'c1:app.Main.parse', 'c2:java.util.HashMap.get'], weight: 15 },
  { frames: [main, 'c1:app.Main.print', 'native:write', 'kernel:sys_write'], weight: 40 },
];
const wall = [{ frames: [main, 'native:read'], weight: 7, waiting: true }];

const executablePath = process.env.PATH.split(':')
  .map((folder) => path.join(folder, 'chromium'))
  .find((file) => fs.existsSync(file));
const test = (title, body) => declare(title, { skip: !executablePath && 'no chromium' }, body);

let browser;
before(async () => {
  if (executablePath) browser = await chromium.launch({ executablePath });
});
after(() => browser?.close());

// Every page must get by with no error, no dialog and no request but that for its own file.
async function withPage(recording, body, options) {
  await succeed([binary, 'report', recording, '--threads', '-o', `${recording}.html`]);
  const url = pathToFileURL(`${recording}.html`).href;
  const page = await browser.newPage({ offline: true, ...options });
  const troubles = [];
  page.on('console', (message) => message.type() === 'error' && troubles.push(message.text()));
  page.on('pageerror', (error) => troubles.push(error.message));
  page.on('dialog', (dialog) => troubles.push('dialog') && dialog.dismiss());
  page.on('request', (request) => request.url() !== url && troubles.push(request.url()));
  await page.goto(url);
  await body(page);
  await page.close();
  assert.deepEqual(troubles, []);
}

// Row 0 is "all", and row 1 the threads. `across` runs from 0 to 1.
async function point(page, row, across) {
  const { x, y, width } = await page.locator('#graph').boundingBox();
  return [x + across * width, y + (row + 0.5) * rowHeight];
}

async function tooltipAt(page, row, across) {
  await page.mouse.move(...(await point(page, row, across)));
  return page.innerText('#tooltip');
}

// Near the top of the row, where there is no text.
function colourAt(page, row, across) {
  return page.locator('#graph').evaluate((canvas, [y, across]) => {
    const [r, g, b, alpha] = canvas.getContext('2d').getImageData(across * canvas.width, y, 1, 1).data;
    return alpha === 255 ? `rgb(${r}, ${g}, ${b})` : alpha === 0 ? 'empty' : 'faded';
  }, [row * rowHeight + 2, across]);
}

function legendColour(page, kind) {
  const swatch = page.locator('#legend li', { hasText: kind }).locator('.swatch');
  return swatch.evaluate((node) => getComputedStyle(node).backgroundColor);
}

test('frames are as wide as their samples, in the colours of the legend, light and dark', async () => {
  const c2Colours = new Set();
  for (const colorScheme of ['light', 'dark']) {
    const check = async (page) => {
      const expected = [[2, 0.5, 'interpreted'], [3, 0.59, 'c2'], [3, 0.61, 'c1'], [4, 0.3, 'inlined'], [5, 0.8, 'kernel']];
      for (const [row, across, kind] of expected) {
        assert.equal(await colourAt(page, row, across), await legendColour(page, kind), kind);
      }
      assert.equal(await colourAt(page, 5, 0.3), 'empty');
      c2Colours.add(await legendColour(page, 'c2'));
    };
    await withPage(writeRecording({ cpu }), check, { colorScheme });
  }
  assert.equal(c2Colours.size, 2);
});

test('a method is one box, and its tooltip gives its kinds and trust', () =>
  withPage(writeRecording({ cpu }), async (page) => {
    assert.match(await tooltipAt(page, 3, 0.1), /Main\.parse\s+60 samples \(60\.0%\), self 0\.0%\s+c2 75\.0%\s*c1 25\.0%/);
    assert.match(await tooltipAt(page, 4, 0.1), /75\.0% of it is as the compiler's debug records/);
  }));

test('callees that are too narrow to draw do not look like time of their caller', () => {
  const slivers = Array.from({ length: 1000 }, (_, i) => ({ frames: [main, `stub:s${i}`], weight: 1 }));
  return withPage(writeRecording({ cpu: [...slivers, { frames: [main], weight: 3000 }] }), async (page) => {
    assert.match(await colourAt(page, 3, 0.24), /^rgb/);
    assert.equal(await colourAt(page, 3, 0.26), 'empty');
  });
});

test('a click or an arrow key zooms, and Escape goes back', () =>
  withPage(writeRecording({ cpu }), async (page) => {
    await page.mouse.click(...(await point(page, 3, 0.8)));
    assert.equal(await page.innerText('#zoomed'), 'app.Main.print: 40 samples (40.0%)');
    assert.match(await tooltipAt(page, 4, 0.05), /^write/);
    await page.keyboard.press('ArrowLeft');
    assert.equal(await page.innerText('#zoomed'), 'app.Main.parse: 60 samples (60.0%)');
    await page.keyboard.press('Escape');
    assert.equal(await page.innerText('#zoomed'), 'all: 100 samples (100.0%)');
    assert.ok(await page.isDisabled('#reset'));
  }));

test('a search counts each sample once, and fades the other frames', () =>
  withPage(writeRecording({ cpu }), async (page) => {
    await page.keyboard.press('/');
    await page.keyboard.type(' WRITE');
    assert.equal(await page.innerText('#matches'), 'In 40 samples (40.0%)');
    assert.equal(await colourAt(page, 4, 0.3), 'faded');
    assert.equal(await colourAt(page, 4, 0.8), await legendColour(page, 'native'));
    await page.fill('#search', '(*');
    assert.equal(await page.innerText('#matches'), 'No match');
  }));

test('each event has its own graph', () =>
  withPage(writeRecording({ cpu, wall }), async (page) => {
    assert.match(await page.innerText('#sampling'), /^100 samples/);
    await page.getByRole('button', { name: 'wall' }).click();
    assert.match(await page.innerText('#split'), /waiting 100\.0%/);
    assert.match(await tooltipAt(page, 3, 0.5), /^read\s+7 samples/);
  }));

test('names from the program stay text', () => {
  const name = '</script><!--<img src=x onerror=alert(1)>&lt "\\ {{data}} 日本';
  const stacks = [{ frames: [`native:${name}`], weight: 1, thread: name }];
  return withPage(writeRecording({ [name]: stacks }, { main: name, notice: name }), async (page) => {
    assert.ok((await tooltipAt(page, 1, 0.5)).includes(`[${name}]`));
    assert.ok((await tooltipAt(page, 2, 0.5)).includes(name));
    for (const part of ['#run', '#warnings', '#events']) {
      assert.ok((await page.innerText(part)).includes(name), part);
    }
    assert.equal(await page.locator('img').count(), 0);
  });
});

test('a stack of 20,000 frames scrolls to its leaf on a canvas no larger than the window', () => {
  const frames = [...Array(20_000).fill('c2:a.Deep.down'), 'native:leaf'];
  return withPage(writeRecording({ cpu: [{ frames, weight: 1 }] }), async (page) => {
    const { y, height } = await page.locator('#graph').boundingBox();
    assert.ok(height < page.viewportSize().height);
    await page.locator('#scroller').evaluate((node) => {
      node.scrollTop = node.scrollHeight;
      return new Promise((resolve) => node.addEventListener('scroll', () => resolve(null)));
    });
    await page.mouse.move(100, y + height - rowHeight / 2);
    assert.match(await page.innerText('#tooltip'), /^leaf/);
  });
});

test('a recording with no events says so', () =>
  withPage(writeRecording({}), async (page) => {
    assert.match(await page.innerText('#warnings'), /no samples/);
    assert.equal(await colourAt(page, 0, 0.5), 'empty');
  }));

test('a waste event shows its findings, with names as text', () => {
  const frames = [main, 'c2:app.Main.<img src=x onerror=alert(1)></script>'];
  const stores = [{ frames, again: frames, weight: 60 }, { frames: [main], weight: 40 }];
  return withPage(writeRecording({ cpu, 'dead-store': stores }), async (page) => {
    assert.ok(await page.locator('#findings').isHidden());
    await page.getByRole('button', { name: 'dead-store' }).click();
    assert.match(await page.locator('#split').innerText(), /^60\.0% ± .* not read by this thread/);
    assert.match(await page.locator('#findings').innerText(), /-> app\.Main\.<img src=x/);
    assert.match(await page.locator('#zoomed').innerText(), /^all: 60 /);
  });
});
