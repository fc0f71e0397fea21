import { effect, signal, type Signal } from '@preact/signals';
import type {
  Abilities,
  BrowserState,
  Events,
  Method,
  PanelCommand,
  ParamsOf,
  ResultOf,
} from '../../src/protocol/panels';
import { t } from './text';
import { onHostMessage, transport } from './transport';

const STATE_VERSION = 1;

const waiting = new Map<string, { resolve(result: never): void; reject(error: Error): void }>();
const listeners: { [Name in keyof Events]?: (data: Events[Name]) => void } = {};
// Prefixes request ids, because a reply to a request from before a reload may still arrive.
const instanceId = Math.random().toString(36).slice(2);
let lastId = 0;

export const browser = signal<BrowserState>({ state: 'closed', tabs: [] });
export const abilities = signal<Abilities>({ chat: false, commands: [] });
export const canRun = (command: PanelCommand) => abilities.value.commands.includes(command);
/** The label of a button that hands a question to the agent. */
export const askLabel = () => (abilities.value.chat ? t('Ask Copilot') : t('Copy for Agent'));
/** The last failure of something that the user did. */
export const failure = signal<string | undefined>(undefined);

onHostMessage((message) => {
  if ('event' in message) return listeners[message.event]?.(message.data as never);
  const pending = waiting.get(message.id);
  waiting.delete(message.id);
  if (message.error === undefined) pending?.resolve(message.result as never);
  else pending?.reject(new Error(message.error));
});

export function onEvent<Name extends keyof Events>(event: Name, listener: (data: Events[Name]) => void): void {
  listeners[event] = listener as never;
}

export function request<M extends Method>(method: M, params: ParamsOf<M>): Promise<ResultOf<M>> {
  const id = `${instanceId}-${++lastId}`;
  transport.postMessage({ id, method, params });
  return new Promise((resolve, reject) => waiting.set(id, { resolve, reject }));
}

export function report(error: unknown): void {
  failure.value = error instanceof Error ? error.message : String(error);
}

/** A request whose answer is not needed. A failure is shown to the user. */
export function act<M extends Method>(method: M, params: ParamsOf<M>): void {
  failure.value = undefined;
  request(method, params).catch(report);
}

/** A signal that outlives a reload of the window. */
export function saved<T>(key: string, initial: T): Signal<T> {
  const state = () => (transport.getState()?.version === STATE_VERSION ? transport.getState() : undefined);
  const value = signal((state()?.[key] ?? initial) as T);
  effect(() => transport.setState({ ...state(), version: STATE_VERSION, [key]: value.value }));
  return value;
}
