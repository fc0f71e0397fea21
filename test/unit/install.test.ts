import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { registerWindow } from '../../src/base/editor-windows';
import { productVersion } from '../../src/base/product';
import { implicitRoots, localFolders, workspaceFolders } from '../../src/base/roots';
import { clientNamed } from '../../src/mcp/install/catalog';
import { clientWarnings } from '../../src/mcp/install/checks';
import { updateEntry } from '../../src/mcp/install/config-file';
import { withEntry } from '../../src/mcp/install/config-text';
import { installInto } from '../../src/mcp/install/install';
import { ownLaunch } from '../../src/mcp/install/launch';
import { temporaryFolder } from '../support/offline';

const isWindows = process.platform === 'win32';
const launch = { command: process.execPath, args: ['/opt/bin/web-debug'] };
let home, folder;

beforeEach(() => {
  home = temporaryFolder();
  folder = path.join(home, 'shop');
  for (const name of ['HOME', 'USERPROFILE']) vi.stubEnv(name, home);
  for (const name of ['CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'GEMINI_CLI_HOME']) vi.stubEnv(name, '');
  vi.stubEnv('WEB_DEBUG_HOME', path.join(home, 'state'));
});
afterEach(() => {
  vi.unstubAllEnvs();
  fs.rmSync(home, { recursive: true });
});

const install = (name, options = {}) => installInto(clientNamed(name), { launch, flags: [], folder, ...options });
const read = (file) => fs.readFileSync(path.resolve(home, file), 'utf8');
const parse = (file, text) =>
  file.endsWith('.toml') ? parseToml(text.replace(/^\uFEFF/, '')) : parseJsonc(text, [], { allowTrailingComma: true });
const serversIn = (file, text = read(file)) => parse(file, text)[file.endsWith('.toml') ? 'mcp_servers' : 'mcpServers'];

function write(file, content) {
  fs.mkdirSync(path.dirname(path.join(home, file)), { recursive: true });
  fs.writeFileSync(path.join(home, file), content);
  return path.join(home, file);
}

test.each([
  ['Claude Code', false, '.claude.json', '.claude/skills'],
  ['claude', true, 'shop/.mcp.json', 'shop/.claude/skills'],
  ['cursor', false, '.cursor/mcp.json', '.cursor/skills'],
  ['cursor', true, 'shop/.cursor/mcp.json', 'shop/.cursor/skills'],
  ['codex', false, '.codex/config.toml', '.codex/skills'],
  ['codex', true, 'shop/.codex/config.toml', 'shop/.agents/skills'],
  ['gemini-cli', false, '.gemini/settings.json', '.gemini/skills'],
  ['windsurf', false, '.codeium/windsurf/mcp_config.json', '.codeium/windsurf/skills'],
  ['TRAE', false, 'shop/.trae/mcp.json', 'shop/.trae/skills'],
])('%s (project: %s) gets its entry in %s, and the skill', async (name, project, file, skills) => {
  expect(await install(name, { project })).toMatchObject({ changed: true });
  const root = file.startsWith('shop') ? ['--root', folder] : [];
  expect(serversIn(file)['web-debug'].args).toEqual([...launch.args, ...root]);
  expect(read(`${skills}/web-debug/SKILL.md`)).toMatch(/^---\r?\nname: web-debug[^]*Reproduce[^]*Find[^]*Fix[^]*Prove/);
  expect(await install(name, { project })).toMatchObject({ changed: false, skillKept: false });
});

describe('the rest of the file', () => {
  const SAMPLES = [
    ['a.json', '{\n  // mine\n  "theme": "é", // dark\n  "big": 9007199254740993\n}\n'],
    ['a.json', '\uFEFF{\r\n\t"mcpServers": {\r\n\t\t/* db */\r\n\t\t"db": { "command": "x" }, // last\r\n\t},\r\n}'],
    ['a.json', '// nothing yet\n'],
    [
      'a.toml',
      '\uFEFFmodel = "o3" # mine\r\nratio = 1.0\r\nday = 1979-05-27\r\n\r\n[mcp_servers.db]\r\ncommand = \'x\' # last',
    ],
    ['a.toml', 'mcp_servers.db.command = "x"\nbig = 9007199254740991\n'],
    ['a.toml', '[mcp_servers]\n# none\n\n[tui]\nnote = """\n[mcp_servers.web-debug]\n"""\n'],
  ];
  const word = fc.string({ unit: fc.constantFrom(...'a \\"\'#$[]é中😀\t') });
  const entries = fc.record(
    { command: word, args: fc.array(word), env: fc.record({ HOME: word }) },
    { noNullPrototype: true },
  );

  test.each(SAMPLES)('stays line for line when an entry is added and then replaced: %s %j', (file, text) => {
    const property = fc.property(entries, entries, (first, second) => {
      const written = withEntry(file, withEntry(file, text, first), second);
      expect(serversIn(file, written)['web-debug']).toEqual(second);
      const own = text.split(/\r?\n/).filter(Boolean);
      expect(written.split(/\r?\n/)).toEqual(expect.arrayContaining(own));
      expect(written).not.toMatch(text.includes('\r') ? /(?<!\r)\n/ : /\r/);
    });
    fc.assert(property, { seed: 19, numRuns: 30 });
  });

  test('an inline TOML table is extended', () => {
    const written = withEntry('a.toml', 'mcp_servers = { db = { command = "x" } } # mine\n', launch);
    expect(serversIn('a.toml', written)).toEqual({ db: { command: 'x' }, 'web-debug': launch });
    expect(written).toContain('# mine');
  });

  test.skipIf(isWindows)('a link stays a link, and permissions stay', async () => {
    const target = write('dotfiles/mcp.json', '{}');
    fs.chmodSync(target, 0o664);
    fs.symlinkSync(target, path.join(home, '.claude.json'));
    fs.linkSync(write('dotfiles/config.toml', ''), path.join(home, 'config.toml'));
    vi.stubEnv('CODEX_HOME', home);
    await install('claude');
    await install('codex');
    expect(fs.readlinkSync(path.join(home, '.claude.json'))).toBe(target);
    expect(fs.statSync(target).mode & 0o777).toBe(0o664);
    expect(serversIn(target)['web-debug'].type).toBe('stdio');
    expect(serversIn('dotfiles/config.toml')).toHaveProperty('web-debug');
    expect(fs.statSync((await install('cursor')).config).mode & 0o777).toBe(0o600);
  });

  test.each([
    ['cursor', '.cursor/mcp.json', '{\n"a": 1\n"b": 2}', 'CommaExpected on line 3'],
    ['cursor', '.cursor/mcp.json', '[]', 'it is not an object'],
    ['cursor', '.cursor/mcp.json', '{"mcpServers": []}', 'mcpServers is not an object'],
    ['cursor', '.cursor/mcp.json', '{"mcpServers": {"a": {}}, "mcpServers": {}}', 'is repeated'],
    ['cursor', '.cursor/mcp.json', Buffer.from('\uFEFF{}', 'utf16le'), 'utf-8'],
    ['codex', '.codex/config.toml', 'a = 1\nb = \n[c', /\(3, 1\)/],
  ])('a file that cannot be edited is refused and unchanged: %s %s %s', async (name, file, content, cause) => {
    const written = write(file, content);
    await expect(install(name)).rejects.toThrow(cause);
    expect(fs.readFileSync(written)).toEqual(Buffer.from(content));
  });

  test('a hard-linked file is unchanged when the disk fills', async () => {
    const file = write('.claude.json', '{"history": []}');
    fs.linkSync(file, path.join(home, 'copy.json'));
    vi.spyOn(fs.promises, 'appendFile').mockImplementationOnce(async () => {
      fs.appendFileSync(file, '  ');
      throw new Error('ENOSPC: no space left on device');
    });
    await expect(install('claude')).rejects.toThrow('no space left');
    expect(read(file)).toBe('{"history": []}');
  });

  test('what the client writes during the edit is kept', async () => {
    const file = write('.claude.json', '{}');
    const update = () => (fs.writeFileSync(file, '{"history": []}'), launch);
    await expect(updateEntry(file, update)).rejects.toThrow('another program is writing to it');
    expect(read(file)).toBe('{"history": []}');
  });

  test('a read-only file is refused', async () => {
    fs.chmodSync(write('.claude.json', '{}'), 0o444);
    await expect(install('claude')).rejects.toThrow('it is read-only');
  });
});

test("installing again keeps the entry's flags, variables and other fields, unless it is given flags", async () => {
  const old = { command: 'npx', args: ['-y', 'web-debug@0.1.0', '--isolated'], env: { DISPLAY: ':0' }, timeout: 5 };
  const file = write(
    '.gemini/settings.json',
    JSON.stringify({ mcpServers: { 'web-debug': { ...old, httpUrl: 'x' } } }),
  );
  await install('gemini');
  expect(serversIn(file)['web-debug']).toEqual({ ...old, ...launch, args: [...launch.args, '--isolated'] });
  await install('gemini', { flags: ['--headless'] });
  expect(serversIn(file)['web-debug'].args).toEqual([...launch.args, '--headless']);
});

test('a skill that the user has edited is kept', async () => {
  const { skill } = await install('claude');
  fs.writeFileSync(skill, read(skill).replace('Chrome', 'Edge'));
  expect(await install('claude')).toMatchObject({ skillKept: true });
  expect(read(skill)).toContain('Edge');
});

test('an entry that ran another program is reported, since its flags are not kept', async () => {
  write('.cursor/mcp.json', '{"mcpServers":{"web-debug":{"command":"./start.sh","args":["--headless"]}}}');
  expect((await install('cursor')).replaced).toBe('./start.sh --headless');
  expect((await install('cursor')).replaced).toBeUndefined();
});

test('what cannot be installed is refused with its remedy', async () => {
  expect(() => clientNamed('emacs')).toThrow('Clients: claude, cursor, codex, gemini, windsurf, trae.');
  await expect(install('windsurf', { project: true })).rejects.toThrow('Leave out --project.');
  await expect(install('trae', { folder: undefined })).rejects.toThrow("Run this in the project's folder.");
});

test('Trae gets no command with a space', async () => {
  const { config } = await install('trae', { launch: { ...launch, command: 'C:\\Program Files\\nodejs\\node.exe' } });
  expect(serversIn(config)['web-debug'].command).toBe('node');
});

test.skipIf(isWindows)('an entry names Node and the script by paths that an upgrade keeps', async () => {
  fs.symlinkSync(process.execPath, path.join(home, 'node'));
  vi.stubEnv('PATH', home);
  expect(await ownLaunch('/opt/bin/web-debug')).toMatchObject({ command: path.join(home, 'node'), args: launch.args });
  const { args } = await ownLaunch(`/extensions/web-debug.web-debug-${productVersion()}/dist/cli.js`);
  expect(args).toEqual([path.join(home, 'state', 'web-debug.cjs')]);
});

test("doctor's warnings: no workspace, an entry that leads nowhere, VS Code's own browser tools", async () => {
  expect(await clientWarnings([])).toEqual([expect.stringContaining('There is no workspace')]);
  const script = write('bin/web-debug', '');
  const launcher = write('web-debug.cjs', `require(${JSON.stringify(script)});\n`);
  await install('codex', { launch: { ...launch, args: [script] } });
  await install('cursor', { launch: { ...launch, args: [launcher] }, project: true });
  expect(await clientWarnings([folder])).toEqual([]);

  fs.rmSync(script);
  const window = registerWindow({ url: '', token: '', roots: [folder], builtInBrowserTools: true });
  await expect
    .poll(() => clientWarnings([folder]))
    .toEqual([
      expect.stringContaining(`runs ${script}, which does not exist. Run web-debug install cursor --project.`),
      expect.stringContaining(`runs ${script}, which does not exist. Run web-debug install codex.`),
      expect.stringContaining('workbench.browser.enableChatTools'),
    ]);
  await expect.poll(() => fs.existsSync(path.join(home, 'state', 'web-debug.cjs'))).toBe(true);
  window.dispose();
});

test("a client's roots may be paths, and the home folder is the workspace only if it is named", () => {
  const posix = [
    'file:///a%20b',
    '/c%20d/',
    '/home/me/',
    'file:///',
    'vscode-remote://x/y',
    'file://host/x',
    'rel',
    '',
  ];
  expect(workspaceFolders(posix, 'linux', '/home/me')).toEqual(['/a b', '/c%20d']);
  expect(localFolders(posix, 'linux')).toEqual(['/a b', '/c%20d', '/home/me', '/']);
  const windows = ['file:///c%3A/a', '/d:/b', 'E:\\c d', 'c:\\users\\ME', 'C:\\'];
  expect(workspaceFolders(windows, 'win32', 'C:\\Users\\me')).toEqual(['c:\\a', 'd:\\b', 'E:\\c d']);

  const env = { WORKSPACE_FOLDER_PATHS: `${folder},${folder}2` };
  expect(implicitRoots(home, {})).toEqual([]);
  expect(implicitRoots(home, env)).toEqual([folder, `${folder}2`]);
  expect(implicitRoots(`${folder}3`, env)).toEqual([`${folder}3`]);
});
