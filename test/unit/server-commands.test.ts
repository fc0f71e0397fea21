import { expect, test } from 'vitest';
import { INTERACTIVE, candidateIn } from '../../src/vscode/server-commands';

test.each([
  ['npm run dev', { command: 'npm run dev', isAlone: true }],
  ['flask run 2>&1 | tee dev.log', { command: 'flask run 2>&1 | tee dev.log', isAlone: true }],
  ['cd api && source .venv/bin/activate; uvicorn app:app', { command: 'uvicorn app:app', isAlone: false }],
  ['npm run build && npm start', { command: 'npm start', isAlone: false }],
])('%j may be a server', (line, candidate) => expect(candidateIn(line)).toEqual(candidate));

test.each([
  '',
  'cat .env && npm run dev',
  'node server.js; cat notes.txt',
  'node server.js || cat notes.txt',
  'node server.js & cat notes.txt',
  'node server.js &',
  'ssh -L 8080:localhost:80 host',
  '"C:\\Windows\\OpenSSH\\ssh.exe" host',
  'npx playwright test',
  'npm run test:e2e',
  'npx web-debug run -- flask run',
])('%j is never read', (line) => expect(candidateIn(line)).toBeUndefined());

test('a prompt or a full-screen program is told from coloured output', () => {
  const samples = ['\x1b[?2004h$ ', '\x1b[?1049h', '\x1b[2J\x1b[32mready\x1b[?25l'];
  expect(samples.map((sample) => INTERACTIVE.test(sample))).toEqual([true, true, false]);
});
