// Programs that use jitsight.jar.
import path from 'node:path';
import { agent, projectFolder } from './jitsight.js';
import { classPathOf } from './programs.js';

export const apiJar = path.join(agent, '../jitsight.jar');

/**
 * @param {import('./jdks.js').Jdk} jdk
 * @param {string} source From the top of the project.
 * @param {{jar?: string, options?: string[]}} [choices]
 */
export function javaWithApi(jdk, source, { jar = apiJar, options = [] } = {}) {
  const classPath = classPathOf([path.join(projectFolder, source)], [jar]);
  return [jdk.java, ...options, '-cp', classPath, path.basename(source, '.java')];
}
