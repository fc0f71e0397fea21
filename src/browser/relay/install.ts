import fs from 'node:fs/promises';
import path from 'node:path';
import { writeFileAtomic } from '../../base/files';
import { assetPath } from '../../base/product';
import { userToken } from '../../base/token';
import { RELAY_PORTS, RELAY_VERSION, type Pairing } from '../../protocol/relay';

export const relayPorts = (port: number | undefined) => (port === undefined ? RELAY_PORTS : [port]);

/** Puts the companion, already paired, in a folder that outlasts upgrades. Only the user can load it from there. */
export async function installCompanion(home: string, port?: number) {
  const folder = path.join(home, 'companion');
  const token = await userToken(home);
  const pairing: Pairing = { version: RELAY_VERSION, token, ports: relayPorts(port) };
  await fs.cp(assetPath('companion'), folder, { recursive: true });
  await writeFileAtomic(path.join(folder, 'pairing.json'), JSON.stringify(pairing), 0o600);
  const steps = [
    'In Chrome open chrome://extensions, or in Edge edge://extensions.',
    'Turn on Developer mode.',
    `Choose "Load unpacked" and pick ${folder}. This copy is already paired. If it is loaded already, reload it.`,
    'Run Web Debug with --driver extension, or set webDebug.browser.driver to "extension".',
  ];
  return { folder, token, steps };
}
