import { ToolError } from '../base/errors';

export type StartCause =
  'policy' | 'headless' | 'profile' | 'port' | 'sandbox' | 'display' | 'library' | 'snap' | 'locked';

interface KnownFailure {
  cause: StartCause;
  /** What the browser prints. */
  pattern: RegExp;
  /** It goes on running after printing this, so its exit is not waited for. */
  staysUp?: boolean;
  /** `$1` is the pattern's group. */
  problem: string;
  remedy: string;
}

export const POLICY_REMEDY =
  'chrome://policy or edge://policy shows it. Ask your administrator to allow debugging, or give --executable-path a browser that is approved for development, such as Chrome for Testing.';

const KNOWN: KnownFailure[] = [
  {
    cause: 'policy',
    pattern: /remote debugging is disallowed by the system admin/,
    staysUp: true,
    problem: 'the RemoteDebuggingAllowed policy forbids debugging it',
    remedy: POLICY_REMEDY,
  },
  {
    cause: 'headless',
    pattern: /Headless mode is disallowed by the system admin/,
    staysUp: true,
    problem: 'the HeadlessMode policy forbids running it without a window',
    remedy: 'Use --headed, on a machine with a display.',
  },
  {
    cause: 'profile',
    pattern: /remote debugging requires a non-default data directory/,
    staysUp: true,
    problem: 'it opens no debugging port on its default profile',
    remedy:
      'Choose another --user-data-dir. If the UserDataDir policy fixes the folder, use --endpoint auto or --driver extension.',
  },
  {
    cause: 'port',
    pattern: /Cannot start http server for devtools/,
    staysUp: true,
    problem: 'it could not open its debugging port',
    remedy: 'Leave --remote-debugging-port out of the browser arguments, and check that loopback ports may be opened.',
  },
  {
    cause: 'sandbox',
    pattern: /No usable sandbox|SUID sandbox helper binary|Failed to move to new namespace/,
    problem: 'this system does not let it create its sandbox',
    remedy:
      'Install the browser from its own package, which sets the sandbox up (on Debian, add chromium-sandbox). For sites that you trust, --browser-arg=--no-sandbox does without.',
  },
  {
    cause: 'display',
    pattern: /Missing X server|Failed to connect to Wayland display|cannot open display/,
    problem: 'it cannot reach a display',
    remedy: 'Use --headless, or correct DISPLAY.',
  },
  {
    cause: 'library',
    pattern: /error while loading shared libraries: ([^\s:]+)/,
    problem: 'the system library $1 is missing',
    remedy:
      "Install the browser with the system's package manager, which brings its libraries. In a container, do that in the image.",
  },
  {
    cause: 'snap',
    pattern: /requires the chromium snap to be installed/,
    problem: 'it is only a placeholder for the Chromium snap',
    remedy: "Install that snap. Where snaps do not run, as in a container, install Google Chrome's own package.",
  },
  {
    cause: 'locked',
    // Chrome hands over to the browser that holds a profile and exits, with a status that depends on its mode.
    pattern: /ProcessSingleton|exited with status (?:0|21)$/,
    problem: 'another browser seems to hold its profile',
    remedy: 'Close that browser, or use --isolated.',
  },
];

/** Whether the browser has said that it will open no debugging port. */
export const hasRefused = (stderr: string) => KNOWN.some(({ pattern, staysUp }) => staysUp && pattern.test(stderr));

/** Why a browser did not start, from what it printed and from `ending`, such as "it exited with status 1". */
export function startFailure(program: string, ending: string, stderr: string[]): ToolError {
  const printed = stderr.length ? `. It printed:\n${stderr.join('\n')}\n` : '';
  for (const { cause, pattern, problem, remedy } of KNOWN) {
    const match = pattern.exec([...stderr, ending].join('\n'));
    if (!match) continue;
    const said = `${problem.replace('$1', match[1] ?? '')}${cause === 'locked' ? `: ${ending}${printed}` : ''}`;
    return new ToolError('E_DRIVER_UNAVAILABLE', `${program} did not start: ${said}`, remedy, { cause, stderr });
  }
  return new ToolError(
    'E_DRIVER_UNAVAILABLE',
    `${program} did not start: ${ending}${printed}`,
    'Check the browser path and arguments. If another browser holds the profile, use --isolated; without a display, --headless.',
    { stderr },
  );
}

export const startCauseOf = (error: unknown) =>
  error instanceof ToolError ? (error.details.cause as StartCause | undefined) : undefined;
