/// <reference types="chrome" />
import type { PopupRequest, Status } from './messages';

const REFRESH_MS = 500;
const element = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;
let shown = '';

function describe({ state, ports }: Status): string {
  return {
    unpaired: 'Not paired',
    off: 'Disconnected',
    searching: 'Waiting for Web Debug',
    connected: `Connected on port ${ports.join(', ')}`,
  }[state];
}

function tabRow({ tabId, title }: Status['tabs'][number]): HTMLElement {
  const row = document.createElement('li');
  const name = Object.assign(document.createElement('span'), { textContent: title, title });
  const release = Object.assign(document.createElement('button'), {
    textContent: 'Release',
    ariaLabel: `Release ${title}`,
    onclick: () => ask({ ask: 'release', tabId }),
  });
  row.append(name, release);
  return row;
}

function show(status: Status): void {
  // Redrawing would take the focus from a button.
  if (shown === (shown = JSON.stringify(status))) return;
  const { state, problem = '', tabs } = status;
  document.body.dataset.state = state;
  element('state').textContent = describe(status);
  element('problem').textContent = problem;
  element('tabs').replaceChildren(...tabs.map(tabRow));
  element('no-tabs').hidden = tabs.length > 0 || state !== 'connected';
  Object.assign(element('switch'), {
    hidden: state === 'unpaired',
    textContent: state === 'off' ? 'Connect' : 'Disconnect',
    onclick: () => ask({ ask: 'switch', on: state === 'off' }),
  });
  element<HTMLDetailsElement>('pairing').open = state === 'unpaired' || problem !== '';
}

function ask(request: PopupRequest): void {
  void chrome.runtime.sendMessage<PopupRequest, Status>(request).then(show);
}

element<HTMLFormElement>('pair').onsubmit = (event) => {
  event.preventDefault();
  const [token, port] = [element<HTMLInputElement>('token'), element<HTMLInputElement>('port')];
  ask({ ask: 'pair', token: token.value.trim(), port: port.valueAsNumber || undefined });
  token.value = '';
};
ask({ ask: 'status' });
setInterval(() => ask({ ask: 'status' }), REFRESH_MS);
