export * from './jdks.js';
export * from './jitsight.js';
export * from './matrix.js';
export * from './processes.js';
export * from './programs.js';
export * from './scenarios.js';
export * from './service.js';
export * from './waste.js';
