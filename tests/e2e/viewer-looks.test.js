// The viewer's colours, as readers with and without colour blindness see them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { projectFolder } from './support/jitsight.js';

// Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
const sights = {
  normal: [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
  protanopia: [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
  deuteranopia: [[0.367, 0.861, -0.228], [0.28, 0.673, 0.047], [-0.012, 0.043, 0.969]],
  tritanopia: [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
};
const toCones = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]];
const toOklab = [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]];

// In Oklab, about 0.02 can just be seen.
const leastDistance = 0.06;
const leastContrast = 4.5;

const times = (matrix, vector) => matrix.map((row) => row.reduce((sum, factor, i) => sum + factor * vector[i], 0));
const linear = (hex) => hex.match(/\w\w/g).map((pair) => parseInt(pair, 16) / 255).map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
const seen = (hex, sight) => times(toOklab, times(toCones, times(sight, linear(hex)).map((v) => Math.min(1, Math.max(0, v)))).map(Math.cbrt));
const luminance = (hex) => times([[0.2126, 0.7152, 0.0722]], linear(hex))[0] + 0.05;

const [light, dark] = fs.readFileSync(path.join(projectFolder, 'web/colours.css'), 'utf8').match(/^:root[^}]*/gm);

for (const [theme, rules] of Object.entries({ light, dark })) {
  const colours = Object.fromEntries([...rules.matchAll(/--([\w-]+): #(\w{6});/g)].map(([, name, hex]) => [name, hex]));
  const kinds = Object.keys(colours).filter((name) => name.startsWith('kind-'));
  const changes = ['grew-much', 'grew', 'noise', 'shrank', 'shrank-much'];

  test(`the boxes' colours stay apart with each kind of colour blindness (${theme})`, () => {
    assert.equal(kinds.length, 9);
    const pairs = [kinds, changes].flatMap((names) => names.flatMap((one, i) => names.slice(0, i).map((other) => [one, other])));
    for (const [name, sight] of Object.entries(sights)) {
      for (const pair of pairs) {
        const [a, b] = pair.map((one) => seen(colours[one], sight));
        const distance = Math.hypot(...a.map((value, i) => value - b[i]));
        assert.ok(distance >= leastDistance, `${pair} are ${distance} apart with ${name}`);
      }
    }
  });

  test(`names can be read on every box (${theme})`, () => {
    for (const name of [...kinds, ...changes]) {
      const ratio = luminance(colours[name]) / luminance(colours.text);
      assert.ok(Math.max(ratio, 1 / ratio) >= leastContrast, `${name}: ${ratio}`);
    }
  });
}
