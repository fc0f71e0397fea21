import fs from 'node:fs/promises';
import { connect } from 'node:net';
import path from 'node:path';
import { ignore } from '../base/errors';
import { withoutBom } from '../base/text';

const PROBE_TIMEOUT_MS = 300;
const SERVING_SCRIPT = /^(dev|start|serve|preview)(:|$)/;
const NAMED_PORT = /(?:--port[= ]+|\s-p[= ]*|\bPORT=)(\d{2,5})\b/;
const DEFAULT_PORTS: [command: RegExp, port: number][] = [
  [/\bvite preview\b/, 4173],
  [/\b(vite|svelte-kit dev|react-router dev)\b/, 5173],
  [/\b(next|nuxt|nuxi|react-scripts|remix|docusaurus|rsbuild)\b/, 3000],
  [/\b(ng|ember) serve\b/, 4200],
  [/\bastro\b/, 4321],
  [/\bparcel\b/, 1234],
  [/\bgatsby\b/, 8000],
  [/\b(webpack serve|webpack-dev-server|vue-cli-service|http-server|eleventy)\b/, 8080],
];

export interface DevServer {
  url: string;
  /** The package script that starts it. */
  script: string;
}

const read = (folder: string, file: string) => fs.readFile(path.join(folder, file), 'utf8').then(withoutBom, () => '');

async function scriptsOf(folder: string): Promise<[string, unknown][]> {
  try {
    return Object.entries((JSON.parse(await read(folder, 'package.json')) as { scripts?: object }).scripts ?? {});
  } catch {
    return [];
  }
}

async function vitePort(folder: string): Promise<string | undefined> {
  const configs = await Promise.all(['ts', 'js', 'mts', 'mjs'].map((ending) => read(folder, `vite.config.${ending}`)));
  return /\bserver\s*:\s*\{[^{}]*?\bport\s*:\s*(\d{2,5})\b/.exec(configs.join('\n'))?.[1];
}

/** The servers that a folder's package scripts would start. Nothing is run, and no other port is guessed at. */
export async function devServers(folder: string): Promise<DevServer[]> {
  const servers = new Map<number, DevServer>();
  for (const [script, command] of await scriptsOf(folder)) {
    if (!SERVING_SCRIPT.test(script) || typeof command !== 'string') continue;
    const usual = DEFAULT_PORTS.find(([pattern]) => pattern.test(command))?.[1];
    const port = Number(
      NAMED_PORT.exec(command)?.[1] ?? (usual === 5173 ? await vitePort(folder) : undefined) ?? usual,
    );
    if (port > 0 && port < 65_536 && !servers.has(port))
      servers.set(port, { url: `http://localhost:${port}/`, script });
  }
  return [...servers.values()];
}

export function isRunning({ url }: DevServer): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect({ host: 'localhost', port: Number(new URL(url).port || 80), autoSelectFamily: true });
    socket.setTimeout(PROBE_TIMEOUT_MS, () => socket.destroy());
    socket.on('error', ignore).on('close', () => resolve(false));
    socket.on('connect', () => {
      resolve(true);
      socket.destroy();
    });
  });
}
