import { execFile } from 'node:child_process';
import http from 'node:http';
import { CLI } from './mcp';

/** Runs the command line with a state folder, to its end. */
export function runCli(home, args, { env = {}, input = '', cwd = home, cli = CLI } = {}) {
  return new Promise((resolve) => {
    const clients = { CLAUDE_CONFIG_DIR: home, CODEX_HOME: home, GEMINI_CLI_HOME: home };
    const options = { cwd, env: { ...process.env, ...clients, WEB_DEBUG_TOKEN: '', WEB_DEBUG_HOME: home, ...env } };
    const { stdin } = execFile(process.execPath, [cli, ...args], options, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
    // A command that reads no input may have exited before this write.
    stdin.on('error', () => {}).end(input);
  });
}

/** A request with any headers, which fetch would not allow. An upgrade that is accepted gives 101. */
export function send(port, path, { method = 'POST', headers = {}, body = undefined } = {}) {
  return new Promise((resolve, reject) => {
    const request = http.request({ host: '127.0.0.1', port, path, method, headers, agent: false }, async (response) => {
      let text = '';
      for await (const chunk of response.setEncoding('utf8')) text += chunk;
      resolve({ status: response.statusCode, headers: response.headers, text });
    });
    request.on('upgrade', (_response, socket) => resolve({ status: 101, socket })).on('error', reject);
    request.end(typeof body === 'object' ? JSON.stringify(body) : body);
  });
}

export const UPGRADE = {
  connection: 'Upgrade',
  upgrade: 'websocket',
  'sec-websocket-version': '13',
  'sec-websocket-key': btoa('sixteen bytes ok'),
};
