import { ancestorsOf, outputOf, sortedPorts, type Listener, type Platform } from './platform';

const LSOF = '/usr/sbin/lsof';

/** The files of each process in the output of `lsof -F pfn`. */
export function parseLsof(output: string): Map<number, { descriptor: string; name: string }[]> {
  const processes = new Map<number, { descriptor: string; name: string }[]>();
  let files: { descriptor: string; name: string }[] = [];
  let descriptor = '';
  for (const line of output.split('\n')) {
    const value = line.slice(1);
    if (line[0] === 'p') processes.set(Number(value), (files = []));
    else if (line[0] === 'f') descriptor = value;
    else if (line[0] === 'n') files.push({ descriptor, name: value });
  }
  return processes;
}

const portsIn = (files: { name: string }[] = []) =>
  sortedPorts(files.flatMap(({ name }) => Number(/:(\d+)$/.exec(name)?.[1]) || []));

/** From `lsof` for the sockets, `lsof` for the folders and executables, and `ps -o pid,ppid,command`. */
export function parseListeners(sockets: string, paths: string, table: string): Listener[] {
  const rows = new Map(
    [...table.matchAll(/^ *(\d+) +(\d+) (.*)$/gm)].map(([, pid, parent, command = '']) => [
      Number(pid),
      { parent: Number(parent), command: command.trim() },
    ]),
  );
  const opened = parseLsof(paths);
  return [...parseLsof(sockets)].flatMap(([pid, files]) => {
    // The first text file is the executable, and the others are its libraries.
    const [cwd, executable] = ['cwd', 'txt'].map(
      (kind) => opened.get(pid)?.find(({ descriptor }) => descriptor === kind)?.name,
    );
    if (!cwd || !executable) return [];
    const ancestors = ancestorsOf(pid, (child) => rows.get(child)?.parent);
    return { pid, ancestors, ports: portsIn(files), cwd, executable, command: rows.get(pid)?.command ?? '' };
  });
}

const sockets = (...filter: string[]) =>
  outputOf(LSOF, ['-nPw', '-a', '-iTCP', '-sTCP:LISTEN', '-u', String(process.getuid?.()), ...filter, '-Fpfn']);

export const macos: Platform = {
  fingerprint: () => sockets(),

  async listeners() {
    const listening = await sockets();
    const pids = [...parseLsof(listening).keys()].join();
    if (!pids) return [];
    const [paths, table] = await Promise.all([
      outputOf(LSOF, ['-nPw', '-a', '-p', pids, '-d', 'cwd,txt', '-Fpfn']),
      outputOf('/bin/ps', ['-axww', '-o', 'pid=,ppid=,command=']),
    ]);
    return parseListeners(listening, paths, table);
  },

  portsOf: async (pid) => portsIn(parseLsof(await sockets('-p', String(pid))).get(pid)),

  async openInspector({ pid }) {
    // With -E the environment follows the arguments, so NODE_OPTIONS is covered.
    const started = await outputOf('/bin/ps', ['-Eww', '-o', 'command=', '-p', String(pid)]);
    if (started.includes('--disable-sigusr1')) throw new Error('it was started with --disable-sigusr1');
    process.kill(pid, 'SIGUSR1');
  },
};
