// Containers as runtimes build them, from `unshare` and `mount`.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { binary } from './jitsight.js';
import { isRoot, ordinaryUser, scratch, start } from './processes.js';
import { testClassPath } from './programs.js';
import { Service, nativeHelper, parentOf } from './service.js';

/** @import { TestContext } from 'node:test' */
/** @import { Jdk } from './jdks.js' */
/** @import { User } from './processes.js' */

/**
 * @typedef {object} Container
 * @property {Jdk} jdk
 * @property {User} [owner] Who starts it. Anyone but root gets a user namespace, and is root there.
 * @property {number} [uid] The JVM's user inside, with a group and a further group of its own.
 * @property {string} [tmp] The mount options of /tmp, the only place that is not read-only.
 * @property {string} [setup] Shell commands, run in the new root before it is made read-only.
 * @property {boolean} [chroot] In place of pivot_root.
 * @property {boolean} [filtered] Under a seccomp filter.
 * @property {boolean} [withInit] The JVM is the child of process 1.
 * @property {boolean} [withJitsight] The product is in /opt/jitsight.
 * @property {string[]} [words] The JVM's options and main class.
 */

const namespaces = ['--pid', '--mount', '--net', '--ipc', '--uts', '--kill-child'];

/** Why `owner` cannot start a container, for a test's `skip`. @param {User} [owner] */
export function lackOfContainers(owner) {
  const words = [...(isRoot && !owner ? [] : ['--map-root-user']), ...namespaces, '--mount-proc'];
  const { status } = spawnSync('unshare', [...words, 'true'], { cwd: '/', ...owner });
  return status !== 0 && 'namespaces are not allowed here';
}

/** What stands for the uids from 1 up, as /etc/subuid would say. */
export const firstSubordinateId = 200_000;

/** The words that run a command as a container's user, with no capability. @param {number} uid */
export function asUser(uid) {
  return ['setpriv', `--reuid=${uid}`, `--regid=${uid + 1}`, `--groups=${uid + 2}`];
}

/** The words that run a command as a container's root: with no CAP_SYS_PTRACE or CAP_SYS_ADMIN. */
export const asConfinedRoot = [
  'setpriv',
  '--bounding-set=-all,+chown,+dac_override,+fowner,+kill,+setgid,+setuid,+setpcap',
];

/** The words that run a command inside, under the filter of an old container runtime. */
export const filter = ['/app/deny_perf', '--as-container'];

/**
 * The JDK is at a path that the host does not have, unless it is in /usr or brings a glibc of its
 * own, which it finds by its full path.
 * @param {Container} container
 * @param {string} root
 */
function scriptOf(container, root) {
  const { jdk, tmp = 'rw', setup = '' } = container;
  const ownRoot = /^(.+)\/usr\/lib\/jvm\//.exec(jdk.home)?.[1];
  const prefix = ownRoot ?? jdk.home.replace(/\/lib\/jvm$/, ''), inside = ownRoot ?? '/jdk';
  const java = jdk.home.startsWith('/usr/') ? jdk.java : jdk.java.replace(prefix, inside);
  const command = [
    ...(container.filtered ? filter : []),
    ...(container.uid ? asUser(container.uid) : asConfinedRoot),
    ...(container.withInit ? ['sh', '-c', `'"$@"; exit'`, 'init'] : []),
    ...[java, '-cp', '/app/classes', '"$@"'],
  ];
  return `set -e; PATH=$PATH:/usr/sbin:/sbin
    mount -t tmpfs -o mode=755 root '${root}'; cd '${root}'
    mkdir -p usr etc '.${inside}' app/classes opt/jitsight proc dev tmp old
    mount --rbind /usr usr; mount --rbind /etc etc; mount --rbind '${prefix}' '.${inside}'
    for name in bin sbin lib lib64; do
      if [ -L /$name ]; then cp -P /$name .
      elif [ -d /$name ]; then mkdir $name; mount --rbind /$name $name; fi
    done
    for name in null random urandom; do touch dev/$name; mount --bind /dev/$name dev/$name; done
    mount --bind '${testClassPath()}' app/classes
    ${container.filtered ? `cp '${nativeHelper('deny_perf')}' app` : ''}
    ${container.withJitsight ? `mount --bind '${path.join(binary, '../..')}' opt/jitsight` : ''}
    for file in usr/lib*/libZy* usr/lib/*/libZy*; do
      if [ -f $file ] && [ ! -L $file ]; then mount --bind /dev/null $file; fi
    done
    mount -t proc proc proc; mount -t tmpfs -o '${tmp}' tmp tmp
    ${setup}
    mount -o remount,bind,ro .
    ${container.chroot ? '' : 'pivot_root . old; umount -l /old'}
    exec ${container.chroot ? 'chroot .' : ''} env -C /app ${command.join(' ')}`;
}

/** @param {number} parent */
function childOf(parent) {
  return Number(fs.readdirSync('/proc').find((pid) => /^\d/.test(pid) && parentOf(pid) === parent));
}

/**
 * Service, with a read-only root and none of the system's Zydis. Its `pid` is the host's.
 * @param {TestContext} t
 * @param {Container} container
 */
export async function startContainer(t, container) {
  const { owner, words = ['Service'] } = container;
  const script = scriptOf(container, scratch());
  const inner = ['unshare', ...namespaces, 'sh', '-c', script, 'sh', ...words];
  // As root, the test writes the maps that newuidmap would.
  const awaitMaps = ['--user', 'sh', '-c', 'echo unmapped >&2; read go; exec "$@"', 'sh'];
  const outer = isRoot && !owner ? [] : ['unshare', ...(isRoot ? awaitMaps : ['--map-root-user'])];
  const process = start(t, [...outer, ...inner], { user: owner, env: { HOME: '/app' } });
  if (isRoot && owner) {
    await process.printed(/unmapped/);
    const others = `1 ${firstSubordinateId} 2000\n`;
    fs.writeFileSync(`/proc/${process.pid}/uid_map`, `0 ${owner.uid} 1\n${others}`);
    fs.writeFileSync(`/proc/${process.pid}/gid_map`, `0 ${owner.gid} 1\n${others}`);
    process.child.stdin.write('\n');
  }
  const innerPid = Number((await process.printed(/^ready (\d+)$/m))[1]);
  const service = new Service(process);
  service.pid = container.withInit ? childOf(childOf(process.pid)) : childOf(process.pid);
  return Object.assign(service, { innerPid, root: `/proc/${service.pid}/root` });
}

/** A rootless container's owner, which is the present user unless that is root. */
export const rootless = { owner: ordinaryUser };
