import fs from 'node:fs';
import path from 'node:path';
import { runCli, send } from '../cli';
import { OFFLINE_ARGS, temporaryFolder, removeFolder } from '../offline';

export const TOOLSETS = ['core', 'devtools', 'recipes'];
export const readJson = (...parts) => JSON.parse(fs.readFileSync(path.join(...parts), 'utf8'));

/** Runs `web-debug serve` from a built checkout, with its own state folder and workspace. */
export async function startServer(checkout) {
  const folder = temporaryFolder();
  const [home, workspace] = ['home', 'workspace'].map((name) => path.join(folder, name));
  for (const made of [home, workspace]) fs.mkdirSync(made);
  const program = path.join(checkout, 'dist/cli.js');
  const cli = async (...args) => {
    const { status, stdout, stderr } = await runCli(home, args, { cli: program, cwd: workspace });
    if (status !== 0) throw new Error(`web-debug ${args.join(' ')} failed: ${stdout}${stderr}`);
    return stdout;
  };
  const flags = ['--headless', '--isolated', ...OFFLINE_ARGS.map((arg) => `--browser-arg=${arg}`)];
  const port = Number(/:(\d+)\/mcp/.exec(await cli('serve', '--port=0', `--toolsets=${TOOLSETS}`, ...flags))[1]);
  const token = fs.readFileSync(path.join(home, 'token'), 'utf8').trim();

  /** The JSON result of a call, which must fail if and only if `fails` is set. */
  async function call(name, args = {}, { fails = false } = {}) {
    const headers = { authorization: `Bearer ${token}` };
    const body = { name, arguments: { timeout: 120_000, ...args } };
    const { content, isError = false } = JSON.parse((await send(port, '/mcp/tools/call', { headers, body })).text);
    if (isError !== fails) throw new Error(`${name} ${JSON.stringify(args).slice(0, 200)} gave: ${content[0].text}`);
    return JSON.parse(content[0].text);
  }

  async function stop() {
    await cli('serve', 'stop');
    await removeFolder(folder);
  }
  return { checkout, program, folder, home, workspace, port, token, cli, call, stop };
}
