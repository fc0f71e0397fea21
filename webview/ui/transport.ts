import type { HostMessage, PanelRequest } from '../../src/protocol/panels';

type State = Record<string, unknown>;

interface Transport {
  postMessage(message: PanelRequest): void;
  getState(): State | undefined;
  setState(state: State): void;
}

declare const acquireVsCodeApi: (() => Transport) | undefined;

/** In `web-debug ui` a panel is a frame of the page, which holds the connection. */
function frameTransport(): Transport {
  const key = `state.${document.body.dataset.panel ?? 'page'}`;
  const light = matchMedia('(prefers-color-scheme: light)');
  const followTheme = () => document.body.classList.toggle('vscode-light', light.matches);
  light.addEventListener('change', followTheme);
  followTheme();
  return {
    postMessage: (message) => parent.postMessage(message, location.origin),
    getState: () => JSON.parse(localStorage.getItem(key) ?? '{}') as State,
    setState: (state) => localStorage.setItem(key, JSON.stringify(state)),
  };
}

const inEditor = typeof acquireVsCodeApi === 'function';
export const transport = inEditor ? acquireVsCodeApi() : frameTransport();

export function onHostMessage(listener: (message: HostMessage) => void): void {
  addEventListener('message', ({ data, source }: MessageEvent<HostMessage>) => {
    if (inEditor || source === parent) listener(data);
  });
}
