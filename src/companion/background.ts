// The service worker: keeps a link to each running Web Debug. Chrome may stop it at any time, so its settings are stored.
import { RELAY_PORTS, RELAY_VERSION, type Pairing } from '../protocol/relay';
import { Link } from './link';
import type { PopupRequest, Status } from './messages';
import { Tabs } from './tabs';

const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 2500;

interface Stored {
  pairing?: Pairing;
  off?: boolean;
}

const tabs = new Tabs();
const links = new Map<number, Link>();
let problem: string | undefined;
let retryMs = FIRST_RETRY_MS;
let retry: ReturnType<typeof setTimeout> | undefined;
let searching = tabs.releaseLeftovers();

/** A pairing from the popup, else the one that the installer left in this extension's folder. */
async function settings(): Promise<Stored> {
  const stored = await chrome.storage.local.get<Stored>();
  stored.pairing ??= await fetch('pairing.json').then(
    (response) => response.json() as Promise<Pairing>,
    () => undefined,
  );
  return { ...stored, pairing: stored.pairing?.version === RELAY_VERSION ? stored.pairing : undefined };
}

async function connectAll(): Promise<void> {
  const { pairing, off } = await settings();
  clearTimeout(retry);
  if (!pairing || off) return;
  const problems: string[] = [];
  const connect = async (port: number) => {
    const link = await Link.open(port, pairing.token, tabs, () => {
      links.delete(port);
      searchSoon();
    }).catch((error: Error) => void problems.push(`Port ${port}: ${error.message}`));
    if (link) links.set(port, link);
  };
  await Promise.all(pairing.ports.filter((port) => !links.has(port)).map(connect));
  problem = problems[0];
  retry = setTimeout(search, retryMs);
  retryMs = Math.min(retryMs * 2, MAX_RETRY_MS);
}

function search(): void {
  searching = searching.then(connectAll).catch(console.error);
}

function searchSoon(): void {
  retryMs = FIRST_RETRY_MS;
  search();
}

async function change(stored: Stored): Promise<void> {
  await chrome.storage.local.set(stored);
  await searching;
  for (const link of links.values()) link.disconnect();
  problem = undefined;
  searchSoon();
}

async function answer(request: PopupRequest): Promise<Status> {
  if (request.ask === 'release') await tabs.release(request.tabId, 'user');
  else if (request.ask === 'switch') await change({ off: !request.on });
  else if (request.ask === 'pair') {
    const ports = request.port ? [request.port] : RELAY_PORTS;
    await change({ pairing: { version: RELAY_VERSION, token: request.token, ports }, off: false });
  }
  const { pairing, off } = await settings();
  const open = await chrome.tabs.query({});
  return {
    state: !pairing ? 'unpaired' : off ? 'off' : links.size ? 'connected' : 'searching',
    ports: [...links.keys()],
    problem,
    tabs: open.flatMap(({ id = -1, title, url }) =>
      tabs.controllers.has(id) ? { tabId: id, title: title || url || '' } : [],
    ),
  };
}

chrome.runtime.onMessage.addListener((request: PopupRequest, _sender, respond) => {
  void answer(request).then(respond);
  return true;
});
// Each of these starts the worker again after Chrome has stopped it.
chrome.runtime.onStartup.addListener(search);
chrome.alarms.onAlarm.addListener(search);
void chrome.alarms.create('reconnect', { periodInMinutes: 0.5 });
search();
