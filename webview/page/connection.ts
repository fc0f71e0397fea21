import { signal } from '@preact/signals';
import { UNAUTHORIZED, type FromPage, type LinkState, type ToPage } from '../../src/protocol/ui';

const TOKEN_KEY = 'token';
const ENGINE_KEY = 'engine';
const RETRY_MS = 1000;

/** How the page stands with the `web-debug ui` command. */
export const access = signal<'connecting' | 'open' | 'stopped' | 'refused'>('connecting');
export const link = signal<LinkState | undefined>(undefined);
let socket: WebSocket | undefined;

export function send(message: FromPage): void {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

/** The choice outlasts a reload of this tab. */
export function chooseEngine(id: string): void {
  sessionStorage.setItem(ENGINE_KEY, id);
  send({ type: 'choose', id });
}

export function connect(listener: (message: ToPage) => void): void {
  let code = location.hash.slice(1);
  history.replaceState(null, '', location.pathname + location.search);
  // A new link that is pasted into this tab differs only in its fragment, which loads nothing.
  addEventListener('hashchange', () => location.reload());

  const receive = (message: ToPage) => {
    if (message.type === 'welcome') {
      code = '';
      localStorage.setItem(TOKEN_KEY, message.token);
      access.value = 'open';
    } else if (message.type === 'link') {
      const wanted = sessionStorage.getItem(ENGINE_KEY);
      if (!link.value && wanted && wanted !== message.state.chosen?.id) chooseEngine(wanted);
      link.value = message.state;
    }
    listener(message);
  };
  const open = () => {
    socket = new WebSocket(`ws://${location.host}/`);
    socket.onopen = () => send({ type: 'signIn', secrets: [code, localStorage.getItem(TOKEN_KEY) ?? ''] });
    socket.onmessage = ({ data }: MessageEvent<string>) => receive(JSON.parse(data) as ToPage);
    socket.onclose = (event) => {
      link.value = undefined;
      access.value = event.code === UNAUTHORIZED ? 'refused' : 'stopped';
      if (access.value === 'stopped') setTimeout(open, RETRY_MS);
    };
  };
  // Another tab has signed in.
  addEventListener('storage', ({ key }) => key === TOKEN_KEY && access.value === 'refused' && open());
  open();
}
