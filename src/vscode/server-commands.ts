// Which terminal commands count as servers. It uses no editor API.
import { isForeground } from '../base/process';
import { fileNameOf, type Listener } from '../server/processes';

const SEPARATOR = /&&|\|\||[;\n]|(?<![<>|])&(?!>)/;
/** What may come before the server on a command line. Any other command might print after the server has ended. */
const PREPARATION =
  /^(?:cd|pushd|source|\.|export|clear|nvm|conda|(?:npm|pnpm|yarn|bun) (?:run )?(?:build|install|i|ci))(?: |$)/;
/** Tunnels, agents and test runners listen, or start what does. `web-debug run` shares its output itself. */
const OTHER_PROGRAM =
  /^(?:ssh|autossh|mosh|kubectl|socat|nc|ncat|ngrok|gh|az|aws|gcloud|claude|codex|gemini|copilot|aider|opencode|web-debug|test|vitest|jest|mocha|pytest|playwright|cypress)(?:[.:@]|$)/i;
const INSPECTOR_PORT = 9229;
const FIRST_EPHEMERAL_PORT = 32_768;

/** A full-screen program, or one with a prompt: it switches to the alternate screen, or to bracketed paste. */
// eslint-disable-next-line no-control-regex
export const INTERACTIVE = /\x1b\[\?(?:1049|2004)h/;

/** The command of this line that could be a server, if there is one. */
export function candidateIn(commandLine: string): { command: string; isAlone: boolean } | undefined {
  const earlier = commandLine.split(SEPARATOR).map((part) => part.trim());
  const command = earlier.pop();
  if (!command || !earlier.every((part) => PREPARATION.test(part))) return undefined;
  const isOther = command.split(/[\s"']+/).some((word) => OTHER_PROGRAM.test(fileNameOf(word)));
  return isOther ? undefined : { command, isAlone: earlier.length === 0 };
}

/** The ports that a terminal's foreground command serves. `mentions` says whether its output has named a port. */
export function portsServedIn(shell: number, listeners: Listener[], mentions: (port: number) => boolean): number[] {
  return listeners.flatMap(({ pid, ancestors, ports, executable }) => {
    const chain = [pid, ...ancestors];
    if (!chain.includes(shell) || OTHER_PROGRAM.test(fileNameOf(executable))) return [];
    // Windows has no foreground process group, so there the output has to name the port.
    if (process.platform === 'win32') return ports.filter((port) => port !== INSPECTOR_PORT && mentions(port));
    // A server that was sent to the background, or runs in a nested shell, is not what prints now.
    if (!isForeground(chain[chain.indexOf(shell) - 1] ?? shell)) return [];
    // Build tools and debuggers listen too, on a port that the system chose.
    return ports.filter((port) => port !== INSPECTOR_PORT && (port < FIRST_EPHEMERAL_PORT || mentions(port)));
  });
}
