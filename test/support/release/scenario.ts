// Calls every tool and action. Add calls for new ones, but keep these: the records of earlier releases came from them.
import fs from 'node:fs';
import path from 'node:path';
import { fieldPaths, sortedSet } from './interface';
import { recipes } from './recipe-calls';
import { startShop } from './site';

async function monitorStates({ call, open }) {
  await open();
  for (const tool of ['page_log', 'page_network', 'page_errors'])
    for (const command of ['status', 'pause', 'resume', 'stop', 'start']) await call(tool, { command });
}

async function navigation({ call, fail, site, open }) {
  await call('health_check');
  await call('navigate', { url: site.url('/throws'), wait_until: 'networkidle' });
  await call('navigate', { url: site.url('/moved'), headers: { 'x-test': '1' }, cookies: { theme: 'dark' } });
  await call('navigate', { url: site.url('/gone') });
  await call('navigate', { action: 'back' });
  await call('navigate', { action: 'forward' });
  await call('navigate', { action: 'reload' });
  await fail('navigate', { url: site.url('/api/broken') });
  await open();
  await call('navigate', { url: site.url('/receipt.txt') });
}

async function reading({ call, fail, open }) {
  await open();
  for (const args of [{}, { diff: true }, { selector: 'ul' }, { keywords: 'tea' }, { max_chars: 300 }])
    await call('read_page', args);
  await call('find', { query: 'buy', max_results: 1 });
  const cheapest = { name: 'buy', role: 'button', name_contains: 'Buy', pick: 'first' };
  await call('find', { actions: [cheapest, { name: 'none', name_contains: 'Absent' }] });
  for (const format of ['html', 'text', 'markdown']) await call('fetch_page', { format });
  await call('fetch_page', { format: 'html', max_chars: 500 });
  await call('query_dom', { selector: 'input, a, button' });
  await call('query_dom', { selector: 'li', fields: { price: 'b' }, limit: 1 });
  await call('screenshot', { path: 'before.png' });
  await call('execute_js', { code: 'element.textContent = "Changed"', selector: 'h1' });
  await call('screenshot', { compare_to: 'before.png' });
  await call('screenshot', { selector: 'form', annotate: true, format: 'jpeg' });
  await call('screenshot', { full_page: true });
  await call('execute_js', { code: 'console.log("Hello"); console.error("Bad"); document.body' });
  await fail('execute_js', { code: 'null.x' });
  for (const selector of ['#fail', '#under', '#inner']) await call('inspect', { selector });
  await call('inspect', { selector: '#fail', properties: ['color', 'font-size'] });
  await call('audit');
  await call('cdp', { method: 'Runtime.evaluate', params: { expression: '1' } });
  await fail('cdp', { method: 'Page.enable' });
}

async function acting({ call, fail, open }) {
  const click = (selector, more = {}) => call('click', { selector, ...more });
  await open();
  await click('#fail', { verify_before_click: true });
  await call('wait_for', { request: '/api/fail' });
  for (const selector of ['#sum', '#style', '#timer', '#download', '#file', '#empty', '#hash']) await click(selector);
  await click('text=Buy', { index: 1 });
  await call('click', { x: 5, y: 5 });
  for (const action of ['accept', 'dismiss']) {
    await click('#ask');
    await fail('read_page');
    await call('handle_dialog', { action, ...(action === 'accept' && { text: 'Bo' }) });
  }
  await fail('click', { selector: '#absent', timeout: 3000 });
  await fail('click', { selector: '#under', timeout: 3000 });
  await fail('click', { unknown: true });
  const values = { '#name': 'Ann', '#gift': true, select: 'M', '#file': 'src/app.js' };
  await call('fill', { fields: Object.entries(values).map(([selector, value]) => ({ selector, value })) });
  await call('fill', { fields: [{ selector: '#name', value: 'Bo' }], submit: true });
  await call('keyboard_action', { action_type: 'type', text: 'b', target_selector: '#name' });
  for (const action_type of ['press', 'down', 'up']) await call('keyboard_action', { action_type, key: 'a' });
  await call('keyboard_action', { action_type: 'sequence', keys: ['a', 'Tab'] });
  await call('keyboard_shortcut', { shortcut: 'selectAll', target_selector: '#name' });
  await call('keyboard_shortcut', { custom_shortcut: 'Control+Shift+K' });
  await call('mouse_action', { action: 'hover', selector: 'h1' });
  await call('mouse_action', { action: 'drag', selector: 'h1', to: '#out' });
  await call('mouse_action', { action: 'scroll', dy: 200 });
  for (const args of [{ selector: 'h1' }, { text: 'Tea' }, { url: '#end' }, { ms: 1 }]) await call('wait_for', args);
  const read = { tool: 'query_dom', arguments: { selector: 'h1' } };
  await call('batch', { steps: [read] });
  await fail('batch', { steps: [read, { tool: 'execute_js', arguments: { code: 'null.x' } }] });
  await call('cdp', { method: 'Runtime.evaluate', params: { expression: 'console.error("Between two actions")' } });
  await click('#hang');
  await click('#next', { wait_for_navigation: true });
}

async function tabsAndSessions({ call, site, open }) {
  const { tab_id: first } = await open();
  const [popup] = (await call('click', { selector: '#popup' })).effects.new_tabs;
  await call('tabs', { action: 'list' });
  await call('tabs', { action: 'select', tab_id: popup.tab_id });
  await call('click', { selector: '#close' });
  await call('tabs', { action: 'close', tab_id: (await call('tabs', { action: 'open' })).tab_id });
  await call('tabs', { action: 'select', tab_id: first });
  await call('session', { action: 'open', name: 'second', isolated: true });
  await call('tabs', { action: 'open', url: site.url('/gone') });
  await call('session', { action: 'list' });
  await call('tabs', { action: 'close_mine' });
  await call('session', { action: 'close', name: 'second' });
}

const TRAFFIC = `await Promise.all([
  ...['/moved', '/api/bytes', '/api/mocked', '/api/blocked'].map((url) => fetch(url).then((reply) => reply.text(), String)),
  new Promise((done) => (new WebSocket('/socket').onclose = done)),
  new Promise((done) => (new EventSource('/api/events').onerror = (event) => done(event.target.close()))),
]); console.group('Group'); console.log('Again'); console.log('Again'); console.groupEnd(); void Promise.reject(new Error('Late'))`;

async function monitors({ call, open }) {
  const monitor = (command, args = {}) => call('page_monitor', { command, ...args });
  await monitor('clear');
  await monitor('config', { capture_body: true, capture_headers: true });
  await monitor('start', { monitors: ['performance', 'resources', 'elements'], selector: 'main' });
  await monitor('mock', { url: '/api/mocked', method: 'GET', response: { status: 201, body: 'a', delay: 1 } });
  await monitor('block', { url: '/api/blocked' });
  await open();
  await call('execute_js', { code: TRAFFIC });
  for (const selector of ['#work', '#fail']) await call('click', { selector });
  for (const tool of ['page_log', 'page_network', 'page_errors']) {
    const { data } = await call(tool, { command: 'get', limit: 100, max_chars: 200_000 });
    for (const { id } of data) await call(tool, { id });
    await call(tool, { limit: 1 });
  }
  await monitor('get', { max_chars: 200_000 });
  await monitor('get', { monitors: ['performance', 'resources', 'elements'], max_chars: 200_000 });
  for (const format of ['json', 'har', 'csv', 'html']) await monitor('export', { path: `export.${format}` });
  await monitor('export', { monitors: ['console'] });
  await monitor('mock', { har: 'export.har' });
  for (const command of ['snapshot', 'status', 'unmock', 'pause', 'resume']) await monitor(command);
  await monitor('stop', { monitors: ['performance', 'resources', 'elements'] });
  for (const tool of ['page_log', 'page_network', 'page_errors']) await call(tool, { command: 'clear' });
}

async function debugging({ call, fail, open }) {
  const debug = (action, args = {}) => call('debug', { action, ...args });
  await open();
  await debug('break', { location: 'src/app.js:3', condition: 'count > 0' });
  await debug('log', { location: 'src/app.js:7', expression: 'twice' });
  await call('click', { selector: '#sum' });
  await fail('click', { selector: '#sum' });
  await debug('state');
  await debug('evaluate', { expression: 'price' });
  for (const action of ['list', 'step_into', 'step_over', 'step_out', 'resume']) await debug(action);
  await debug('remove', { id: 1 });
  await debug('pause_on_exceptions', { mode: 'uncaught' });
  await call('click', { selector: '#fail' });
  await debug('state');
  await debug('stop');
}

async function devtools({ call, open, site }) {
  await open();
  const place = { locale: 'fr-FR', timezone: 'Europe/Paris', geolocation: '48,2', user_agent: 'Test' };
  await call('emulate', { device: 'Pixel 8', color_scheme: 'dark', reduced_motion: true, ...place });
  await call('emulate', { viewport: '800x600', network: 'fast_4g', cpu: 2, cache: false });
  await call('emulate', { reset: true });
  for (const area of ['cookies', 'local']) await call('storage', { action: 'set', area, key: 'size', value: 'M' });
  for (const action of ['get', 'save', 'clear', 'load']) await call('storage', { action });
  await call('storage', { action: 'delete', area: 'local', key: 'size' });
  await call('profile', { action: 'heap' });
  await call('profile', { action: 'start' });
  await call('click', { selector: '#work' });
  await call('profile', { action: 'stop', path: 'work.cpuprofile' });
  await call('profile', { action: 'heap' });
  await call('navigate', { url: site.url('/slow') });
  for (const action of ['load', 'coverage']) await call('profile', { action });
}

async function flows({ call, open }) {
  await open();
  await call('click', { selector: '#fail' });
  for (const action of ['save', 'list', 'replay', 'export']) await call('flow', { action, name: 'order' });
  await call('health_check');
}

const PARTS = [
  monitorStates,
  navigation,
  reading,
  acting,
  tabsAndSessions,
  monitors,
  debugging,
  devtools,
  flows,
  recipes,
];

/** The fields of the JSON results, each as `tool action .path`. */
export async function resultFields(server) {
  const site = await startShop();
  fs.mkdirSync(path.join(server.workspace, 'src'));
  fs.writeFileSync(path.join(server.workspace, 'src/app.js'), site.source);
  const lines = [];
  const call = async (tool, args = {}, { fails = false } = {}) => {
    const result = await server.call(tool, args, { fails });
    const name = [tool, args.action ?? args.command ?? args.action_type, fails && 'failure'].filter(Boolean).join(' ');
    // All actions share one report, and which of them sees a late event is chance.
    lines.push(...fieldPaths(result).map((field) => `${name} ${field}`.replace(/^.*\.effects\./, 'effects .')));
    return result;
  };
  const fail = (tool, args = {}) => call(tool, args, { fails: true });
  const open = () => call('navigate', { url: site.url('/') });
  try {
    for (const part of PARTS) await part({ call, fail, open, site });
  } finally {
    await site.close();
  }
  return sortedSet(lines);
}
