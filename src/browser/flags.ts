import type { BrowserOptions } from './link';
import { parseProxy } from './logins';

// Nothing here may change what an app does in its users' browsers. So unlike test runners we keep the popup blocker,
// storage partitioning, the limit on history calls and the isolation of sandboxed frames.
const FLAGS = [
  '--remote-debugging-port=0',
  // Never read, but Chrome exits when this pipe closes, so it cannot outlive us even after SIGKILL.
  '--remote-debugging-pipe',
  '--no-startup-window',

  // Prompts and bubbles, which a screenshot does not show.
  '--no-first-run',
  '--no-default-browser-check',
  '--hide-crash-restore-bubble',
  '--disable-search-engine-choice-screen',
  '--disable-hang-monitor',
  '--disable-prompt-on-repost',
  '--disable-infobars',
  // With no value, this allows no in-product help bubble.
  '--propagate-iph-for-testing',

  // The browser's own background work.
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-default-apps',
  '--disable-breakpad',
  '--disable-field-trial-config',
  '--no-service-autorun',
  '--disable-edgeupdater',
  '--disable-updater-scheduler',
  // Chrome for Testing's profiler can crash it on Windows.
  '--disable-stack-profiler',

  // A tab works the same whether or not it is in front.
  '--disable-back-forward-cache',
  '--disable-background-timer-throttling',
  '--disable-backgrounding-occluded-windows',
  '--disable-renderer-backgrounding',
  // Input before a page's first frame is otherwise dropped.
  '--allow-pre-commit-input',
  // A screenshot has the style sheet's colours, whatever the monitor.
  '--force-color-profile=srgb',
  '--disable-dev-shm-usage',

  // On Windows the browser may relaunch itself, as a process that we have no handle on.
  '--edge-skip-compat-layer-relaunch',
  '--do-not-de-elevate',
];

/** They avoid the system's keychain prompt. Chrome deletes the cookies that it then cannot decrypt, so only on our profiles. */
const MOCK_KEYCHAIN = ['--password-store=basic', '--use-mock-keychain'];

const ENABLED_FEATURES = [
  // Lets a background tab be captured.
  'CDPScreenshotNewSurface',
  // Lets a page offer tools.
  'WebMCP',
];

const DISABLED_FEATURES = [
  'Translate',
  'MediaRouter',
  'OptimizationHints',
  'LensOverlay',
  'PaintHolding',
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  // Without it, a navigation within a site keeps its frame, and takes a fifth less time.
  'RenderDocument',
  // An http: site is otherwise tried over HTTPS first, or gets a warning page.
  'HttpsUpgrades',
  'HttpsFirstBalancedModeAutoEnable',
  // It aborts a preflighted request's cross-origin redirect while requests are intercepted.
  'AvoidCorsURLLoaderRestartOnRedirect',
  // It makes Windows run out of ports, with ERR_NO_BUFFER_SPACE.
  'TcpPortRandomizationWin',
  // It refuses full screen to a tab whose focus is only emulated.
  'SuppressFullscreenFromUnfocusedView',
  // A managed Edge otherwise demands a sign-in on each new profile.
  'msForceBrowserSignIn',
  'msEdgeUpdateLaunchServicesPreferredVersion',
  // Requests to Google at start-up.
  'NetworkTimeServiceQuerying',
  'PreconnectToSearch',
  'AimEnabled',
];

export interface LaunchMode {
  headless: boolean;
  sandbox: boolean;
  /** The user chose the profile's folder. */
  chosenProfile?: boolean;
}

const FEATURE_FLAG = /^--(enable|disable)-features=/;

/** Chrome reads only the last of a repeated flag, so the user's features are merged with ours. Theirs win. */
function featureFlags(args: string[]): string[] {
  const given = (flag: string) =>
    args.flatMap((arg) => (arg.startsWith(flag) ? arg.slice(flag.length).split(',').filter(Boolean) : []));
  const [enabled, disabled] = [given('--enable-features='), given('--disable-features=')];
  // A name may be followed by a field trial or parameters.
  const named = new Set([...enabled, ...disabled].map((feature) => feature.trim().replace(/[<:].*/, '')));
  const merge = (ours: string[], theirs: string[]) => [...ours.filter((name) => !named.has(name)), ...theirs].join();
  return [
    `--enable-features=${merge(ENABLED_FEATURES, enabled)}`,
    `--disable-features=${merge(DISABLED_FEATURES, disabled)}`,
  ];
}

export function launchArguments(
  { args, proxy }: Pick<BrowserOptions, 'args' | 'proxy'>,
  profile: string,
  { headless, sandbox, chosenProfile }: LaunchMode,
): string[] {
  return [
    ...FLAGS,
    ...featureFlags(args),
    ...(chosenProfile ? [] : MOCK_KEYCHAIN),
    `--user-data-dir=${profile}`,
    ...(headless ? ['--headless', '--mute-audio'] : []),
    ...(sandbox ? [] : ['--no-sandbox']),
    ...(proxy ? [`--proxy-server=${parseProxy(proxy).server}`] : []),
    ...args.filter((arg) => !FEATURE_FLAG.test(arg)),
  ];
}
