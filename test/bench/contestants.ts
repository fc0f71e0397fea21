import { CLI, connectStdio } from '../support/mcp';
import { ensurePeers } from './peers';
import { rawCdp } from './raw-cdp';

/**
 * Each contestant does the same things in its own best way. `click` and `fill` name an element by its CSS id and
 * its label, and may use the refs of the last snapshot. `inquiries` are the calls that tell more after an action,
 * and `read` is a faster `evaluate` for a script that changes nothing.
 */

async function serve(server, { mark, folder }) {
  const connection = await connectStdio({
    ...server,
    cwd: server.cwd ?? folder,
    env: { ...server.env, WEB_DEBUG_BENCH: mark },
  });
  const call = (name, args) => connection.call(name, args, { timeout: 300_000 });
  return { call, client: connection.client, stop: () => connection.client.close() };
}

const refFinder = (pattern) => (snapshot, label) =>
  pattern.exec(snapshot.split('\n').find((line) => new RegExp(`(button|textbox) "${label} ?"`, 'i').test(line)))[1];

async function webDebug(setup) {
  const args = [CLI, '--headless', '--isolated', '--executable-path', setup.chrome];
  const { call, ...server } = await serve({ args, cwd: setup.workspace, env: { WEB_DEBUG_HOME: setup.folder } }, setup);
  return {
    ...server,
    call,
    navigate: (url) => call('navigate', { url, timeout: 120_000 }),
    snapshot: ({ whole = false } = {}) => call('read_page', whole ? { max_chars: 2_000_000 } : {}),
    click: ({ id }) => call('click', { selector: `#${id}` }),
    fill: (fields) => call('fill', { fields: fields.map(({ id, value }) => ({ selector: `#${id}`, value })) }),
    evaluate: (code) => call('execute_js', { code }),
    screenshot: () => call('screenshot'),
    messages: () => call('page_log'),
    requests: () => call('page_network'),
  };
}

async function chromeDevtools(setup) {
  const { node, bin, env } = await ensurePeers();
  const args = [
    bin('chrome-devtools-mcp'),
    '--headless',
    '--isolated',
    '-e',
    setup.chrome,
    '--viewport',
    '1280x720',
    '--no-usage-statistics',
    '--no-performance-crux',
  ];
  const quiet = { CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: '1', CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1' };
  const { call: callServer, ...server } = await serve({ command: node, args, env: { ...env, ...quiet } }, setup);
  const call = (name, given) => callServer(name, { pageId: 1, ...given });
  const uid = refFinder(/uid=(\S+)/);
  return {
    ...server,
    needsRefs: true,
    navigate: (url) => call('navigate_page', { url, timeout: 120_000 }),
    snapshot: () => call('take_snapshot'),
    click: ({ label }, snapshot) => call('click', { uid: uid(snapshot, label) }),
    fill: (fields, snapshot) =>
      call('fill_form', { elements: fields.map(({ label, value }) => ({ uid: uid(snapshot, label), value })) }),
    evaluate: (code) => call('evaluate_script', { function: `() => ${code}` }),
    read: (code) => call('evaluate_script', { function: `() => ${code}`, waitForStableDom: false }),
    screenshot: () => call('take_screenshot'),
    messages: () => call('list_console_messages'),
    requests: () => call('list_network_requests'),
    inquiries: {
      error: [() => call('list_console_messages', { types: ['error'], includeStackTraces: true })],
      request: [
        () => call('list_network_requests', { resourceTypes: ['fetch'] }),
        (seen) => call('get_network_request', { reqid: Number([...seen.matchAll(/reqid=(\d+) .*500/g)].at(-1)?.[1]) }),
      ],
    },
  };
}

const playwright = (flags) => async (setup) => {
  const { node, bin, env } = await ensurePeers();
  const args = [
    bin('playwright-mcp'),
    '--headless',
    '--isolated',
    '--no-sandbox',
    '--executable-path',
    setup.chrome,
    '--viewport-size',
    '1280x720',
    ...flags,
  ];
  const { call, ...server } = await serve({ command: node, args, env }, setup);
  return {
    ...server,
    navigate: (url) => call('browser_navigate', { url }),
    snapshot: () => call('browser_snapshot'),
    click: ({ id }) => call('browser_click', { target: `#${id}` }),
    fill: (fields) =>
      call('browser_fill_form', {
        fields: fields.map(({ id, label, value }) => ({ target: `#${id}`, name: label, type: 'textbox', value })),
      }),
    evaluate: (code) => call('browser_evaluate', { function: `() => ${code}` }),
    screenshot: () => call('browser_take_screenshot', { scale: 'css' }),
    messages: () => call('browser_console_messages', { level: 'info' }),
    requests: () => call('browser_network_requests', { static: false }),
    inquiries: {
      error: [() => call('browser_console_messages', { level: 'error' })],
      request: [
        () => call('browser_network_requests', { static: false }),
        (seen) =>
          call('browser_network_request', {
            index: Number([...seen.matchAll(/^(\d+)\. .*\[500\]/gm)].at(-1)?.[1]),
            part: 'response-body',
          }),
      ],
    },
  };
};

async function agentBrowser(setup) {
  const { node, bin, env } = await ensurePeers();
  const own = {
    AGENT_BROWSER_NO_VERSION_CHECK: '1',
    AGENT_BROWSER_EXECUTABLE_PATH: setup.chrome,
    HOME: setup.folder,
    // Ends its daemon after a run that was interrupted.
    AGENT_BROWSER_IDLE_TIMEOUT_MS: '600000',
  };
  const {
    call: callServer,
    stop,
    client,
  } = await serve(
    { command: node, args: [bin('agent-browser'), 'mcp', '--tools', 'all'], env: { ...env, ...own } },
    setup,
  );
  const call = (name, given) => callServer(`agent_browser_${name}`, given);
  return {
    client,
    // Its daemon is detached, and would outlive the server.
    stop: () => call('close').finally(stop),
    navigate: (url) => call('open', { url }),
    // Its lists span navigations, and it records requests only once it has been asked for them.
    async warmUp() {
      for (const list of ['console', 'errors', 'network_requests']) await call(list, { clear: true });
      await call('network_requests');
    },
    snapshot: () => call('snapshot', { interactive: false }),
    click: ({ id }) => call('click', { selector: `#${id}` }),
    fill: (fields) => call('batch', { commands: fields.map(({ id, value }) => ['fill', `#${id}`, value]) }),
    evaluate: (script) => call('eval', { script }),
    screenshot: () => call('screenshot'),
    messages: () => call('console'),
    requests: () => call('network_requests'),
    inquiries: {
      error: [() => call('errors')],
      request: [
        () => call('network_requests', { status: '500' }),
        async (seen) => {
          const requestId = [...seen.matchAll(/"requestId": "([^"]+)/g)].at(-1)?.[1] ?? '';
          // Its text has only the URL.
          const { text, structuredContent } = await call('network_request', { requestId });
          return { text: structuredContent ? JSON.stringify(structuredContent) : text };
        },
      ],
    },
  };
}

export const OURS = 'web-debug';
export const FLOOR = 'raw-cdp';

export const CONTESTANTS = {
  [FLOOR]: rawCdp,
  [OURS]: webDebug,
  'chrome-devtools-mcp': chromeDevtools,
  'playwright-mcp': playwright([]),
  'playwright-mcp-tuned': playwright(['--timeout-settle', '0', '--snapshot-mode', 'none', '--codegen', 'none']),
  'agent-browser': agentBrowser,
};
