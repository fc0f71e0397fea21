import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import os from 'node:os';
import { main as buildPackage } from './package';
import { ensureBrowser } from './setup/browser';
import { startCodeServer } from './setup/code-server';
import { startDesktop } from './setup/desktop';
import { ensureEditor } from './setup/editor';
import { demoFolder, editorKind, root, vsixFile, which } from './setup/machine';
import { run, startService, type Service } from './setup/processes';
import { editorEnvironment, Profile } from './setup/profile';

/** The usual port keeps bookmarks and tunnels working; when it is taken, 0 asks for any other. */
async function preferPort(port: number): Promise<number> {
  const probe = createServer().listen(port, '127.0.0.1');
  try {
    await once(probe, 'listening');
  } catch {
    return 0;
  }
  await once(probe.close(), 'close');
  return port;
}

async function untilEnded(editor: Service): Promise<void> {
  console.log('\nPress Ctrl+C to stop.');
  const [status] = await editor.ended;
  if (status !== 0) throw new Error(`${editor.output()}\nThe editor ended unexpectedly.`);
}

async function openEditor(env: NodeJS.ProcessEnv): Promise<void> {
  const installed = editorKind() === 'desktop' && which('code', 'code-insiders');
  if (installed) {
    // The user's own profile, because Copilot is signed in there. Nothing is installed into it.
    console.log('\nClose the VS Code window to stop.');
    return run([installed, '--new-window', '--wait', `--extensionDevelopmentPath=${root}`, demoFolder], { env });
  }

  await ensureEditor();
  const options = { profile: new Profile(), vsixFiles: [vsixFile], workspace: demoFolder, env };
  if (editorKind() === 'desktop') return untilEnded(await startDesktop(options));

  const password = randomBytes(12).toString('hex');
  const { service, url } = await startCodeServer({ ...options, password, port: await preferPort(8080) });
  const { port } = new URL(url);
  console.log(`VS Code:    ${url}\nPassword:   ${password}`);
  console.log(`\nFrom another computer, first run: ssh -L ${port}:127.0.0.1:${port} ${os.hostname()}`);
  return untilEnded(service);
}

export async function main(): Promise<void> {
  await ensureBrowser();
  await buildPackage();
  // A process of its own in the demo's folder, so that the editor finds it as a server of that workspace.
  const demo = startService([process.execPath, 'server.mjs', String(await preferPort(4173))], process.env, demoFolder);
  const url = await demo.printed(/The shop is at (\S+)\s/);
  console.log(`\nDemo shop:  ${url}`);
  await openEditor(
    editorEnvironment({
      WEB_DEBUG_OPEN_URL: url,
      WEB_DEBUG_OPEN_FILE: 'src/cart.js',
      WEB_DEBUG_START_ID: randomUUID(),
    }),
  );
  await demo.stop();
}
