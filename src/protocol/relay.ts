// Between Web Debug and its companion extension, which forwards `chrome.debugger` and holds no tool logic.

export const RELAY_VERSION = 1;
/** Fixed by the public key in the companion's manifest. */
export const COMPANION_ORIGIN = 'chrome-extension://gjnaoehgpnffojofnmmabbiaebcggbii';
/** Each running Web Debug takes the first free one, and the companion serves them all. */
export const RELAY_PORTS = [19223, 19224, 19225, 19226, 19227, 19228, 19229, 19230];
/** Chrome suspends a worker whose socket has been silent for 30 s. */
export const HEARTBEAT_MS = 10_000;

export interface Pairing {
  version: typeof RELAY_VERSION;
  /** Empty only for a relay that runs with --no-auth. */
  token: string;
  ports: number[];
}

/** The reply to `POST /hello`. The socket that follows must answer the nonce. */
export interface Greeting {
  nonce: string;
  proof: string;
}

/**
 * Proves that one end knows the token without sending it, since any program may be listening on a loopback port.
 * The port is part of it, so that such a program cannot forward the challenge to a real relay.
 */
export async function proofOf(token: string, step: 'hello' | 'relay' | 'socket', port: number, nonce: string) {
  const bytes = (text: string) => new TextEncoder().encode(text);
  const algorithm = { name: 'HMAC', hash: 'SHA-256' };
  const key = await crypto.subtle.importKey('raw', bytes(`web-debug:${token}`), algorithm, false, ['sign']);
  const signature = await crypto.subtle.sign('HMAC', key, bytes(`${step}:${port}:${nonce}`));
  return Array.from(new Uint8Array(signature), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

export interface RelayPage {
  tabId: number;
  targetId: string;
  url: string;
  title: string;
  openerTabId?: number;
}

/** All that the companion will do. */
export interface RelayCalls {
  userAgent(args: object): Promise<string>;
  /** Sends a `pages` event before it replies. */
  announcePages(args: object): Promise<void>;
  /** Opens a blank tab beside another, or else in a new window. It takes no focus. */
  open(args: { besideTabId?: number }): Promise<number>;
  close(args: { tabId: number }): Promise<void>;
  attach(args: { tabId: number }): Promise<void>;
  detach(args: { tabId: number }): Promise<void>;
  send(args: { tabId: number; sessionId?: string; method: string; params?: object }): Promise<object | undefined>;
  /** Where the browser saved the newest download of this address. */
  downloadPath(args: { url: string }): Promise<string | undefined>;
}

export interface RelayRequest {
  id: number;
  call: keyof RelayCalls;
  args: object;
}

export type DetachCause = 'closed' | 'user' | 'browser';

export type CompanionMessage =
  | { kind: 'reply'; id: number; result?: unknown; error?: string }
  | { kind: 'event'; tabId: number; sessionId?: string; method: string; params?: object }
  | { kind: 'pages'; pages: RelayPage[] }
  | { kind: 'detached'; tabId: number; cause: DetachCause }
  | { kind: 'heartbeat' };

/** The socket's close code when the user chose Disconnect. */
export const CLOSED_BY_USER = 4000;
