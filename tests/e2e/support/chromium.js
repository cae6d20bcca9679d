// The system's Chromium, for tests, benchmarks and the README's picture.
import fs from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';

export const chromiumPath = (process.env.PATH ?? '')
  .split(':')
  .map((folder) => path.join(folder, 'chromium'))
  .find((file) => fs.existsSync(file));

export function launchChromium() {
  if (!chromiumPath) throw new Error('chromium is not on PATH: install the package of that name');
  return chromium.launch({ executablePath: chromiumPath });
}
