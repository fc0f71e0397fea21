/** The soak's page, and the calls that it chooses from. */

export const page = (
  mark,
  api,
  frameUrl,
) => `<!doctype html><title>${mark}</title><h1>${mark}</h1><input id="field" aria-label="Field"><p id="out">0</p>
  <button id="count" onclick="out.textContent++; console.log('${mark}', {n: out.textContent})">Count</button>
  <button id="fail" onclick="fetch('/fail?${mark}'); throw new Error('${mark}')">Fail</button>
  <button id="ask" onclick="confirm('${mark}')">Ask</button>
  <button id="leave" onclick="setTimeout(() => location.reload(), out.textContent % 30)">Leave</button>
  <button id="later" onclick="setTimeout(() => Math.random() < 0.5 ? location.reload() : alert('${mark}'), 520)">Later</button>
  <button id="quote">Quote</button><button id="order">Order</button><p id="total">No total</p>
  <script src="/app.js" data-api="${api}"></script>
  ${frameUrl ? `<iframe src="${frameUrl}"></iframe>` : ''}`;

const click = (selector) => () => ['click', { selector }];
const read =
  (tool, args = {}) =>
  () => [tool, args];

const attach = read('server', { action: 'attach' });
const why = read('trace', { action: 'why', selector: '#total' });
const save = ({ name }) => ['flow', { action: 'save', name, expect: [{ selector: 'h1', visible: true }] }];

/** A weight, and then the calls that a caller makes in a row. */
const CALLS = [
  [6, ({ url }) => ['navigate', { url }]],
  [12, click('#count')],
  [6, click('#fail')],
  [2, click('#ask')],
  [3, click('#leave')],
  [3, click('#later')],
  [2, ({ ref }) => ['click', { selector: ref ?? 'e1' }]],
  [10, read('read_page')],
  [4, read('read_page', { diff: true })],
  [4, read('find', { query: 'count' })],
  [4, read('query_dom', { selector: 'button' })],
  [3, read('fetch_page', { format: 'text' })],
  [6, ({ mark }) => ['fill', { fields: [{ selector: '#field', value: mark }] }]],
  [3, read('keyboard_action', { action_type: 'type', text: 'ab', target_selector: '#field' })],
  [2, read('mouse_action', { action: 'hover', selector: 'h1' })],
  [8, read('execute_js', { code: 'document.title' })],
  [3, read('execute_js', { code: 'out.textContent++; document.title' })],
  [2, read('screenshot')],
  [2, read('wait_for', { selector: 'h1' })],
  [4, read('page_log')],
  [4, read('page_network')],
  [4, read('page_errors')],
  [1, read('tabs', { action: 'close' })],
  [4, click('#quote')],
  [2, click('#order')],
  [0.1, why],
  [0.3, attach, click('#quote'), why],
  [0.1, read('trace', { action: 'calls' })],
  [0.1, read('trace', { action: 'values', location: 'app.js:5' })],
  [0.1, read('trace', { action: 'start' })],
  [0.1, read('trace', { action: 'stop' })],
  [0.2, attach],
  [0.3, read('server', { action: 'detach' })],
  [0.2, read('server', { action: 'list' })],
  [1, read('server', { action: 'log' })],
  [0.4, attach, read('debug', { action: 'break', location: 'server.mjs:6' }), click('#quote')],
  [1, read('debug', { action: 'stop' })],
  [0.2, read('record', { action: 'start' })],
  [0.3, save],
  [0.2, save, ({ name }) => ['flow', { action: 'replay', name }]],
  [0.1, ({ name }) => ['flow', { action: 'export', name }]],
];
const TOTAL_WEIGHT = CALLS.reduce((sum, [weight]) => sum + weight, 0);

/** Each must let a paused server go on. */
const WHILE_PAUSED = [
  ['debug', { action: 'resume' }],
  ['debug', { action: 'step_over' }],
  ['debug', { action: 'stop' }],
  ['tabs', { action: 'close' }],
  ['server', { action: 'detach' }],
];
/** Some recordings are still running when their tab or browser goes. */
const STOPS_RECORDING = 0.1;

export function chooseCall(random, state) {
  if (state.isPaused) return WHILE_PAUSED[Math.floor(random() * WHILE_PAUSED.length)];
  if (state.isRecording && random() < STOPS_RECORDING)
    return ['record', { action: 'stop', path: `${state.name}.webm` }];
  if (state.code === 'E_DIALOG_OPEN') return ['handle_dialog', { action: 'accept' }];
  if (state.code === 'E_SESSION_EXPIRED' || state.code === 'E_NO_TAB') return ['navigate', { url: state.url }];
  let roll = random() * TOTAL_WEIGHT;
  if (!state.next?.length) state.next = CALLS.find(([weight]) => (roll -= weight) < 0).slice(1);
  return state.next.shift()(state);
}
