export * from '../../tests/e2e/support/index.js';
export * from './clock.js';
export * from './cross-check.js';
export * from './profilers.js';
export * from './resident.js';
export * from './statistics.js';
export * from './table.js';
