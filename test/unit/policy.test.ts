import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { PathGuard } from '../../src/tools/paths';
import { SitePolicy, remoteOrigin } from '../../src/tools/sites';
import { temporaryFolder } from '../support/engine';

const top = temporaryFolder();
const [root, output] = [path.join(top, 'app'), path.join(top, '.state', 'output')];
fs.mkdirSync(path.join(root, 'src'), { recursive: true });
fs.mkdirSync(path.join(top, 'app-private'));
fs.symlinkSync(path.join(top, 'app-private'), path.join(root, 'link'), 'junction');
fs.symlinkSync(path.join(top, 'nowhere'), path.join(root, 'dangling.png'), 'junction');
afterAll(() => fs.rmSync(top, { recursive: true }));
const paths = new PathGuard([root], output);

describe('paths', () => {
  test.each(['a.png', 'new/deep/A.PNG', '.web-debug/a.png', 'src/../a.png', path.join(output, 'a.png')])(
    '%s may be written',
    (file) => {
      expect(paths.writable(file, ['.png'])).toBe(path.resolve(root, file));
    },
  );

  test.each([
    '../a.png',
    '../app-private/a.png',
    'link/a.png',
    'dangling.png',
    '.git/a.png',
    'src/.hidden/a.png',
    path.join(top, 'a.png'),
  ])('%s may not', (file) => {
    expect(() => paths.writable(file, ['.png'])).toThrow(/^E_DENIED/);
  });

  test('no path that is accepted leaves the roots', () => {
    const file = fc
      .array(fc.constantFrom('..', '.', 'src', 'link', 'app', 'app-private', '', 'x'), { maxLength: 6 })
      .map((parts) => parts.join('/'));
    const resolved = (given) => {
      try {
        return paths.readable(given);
      } catch {
        return root;
      }
    };
    fc.assert(
      fc.property(file, (given) => `${resolved(given)}${path.sep}`.startsWith(`${root}${path.sep}`)),
      { seed: 3, numRuns: 500 },
    );
  });
});

describe('addresses', () => {
  const sites = new SitePolicy(paths, []);
  const file = (name) => pathToFileURL(path.join(root, name)).href;

  test.each([
    ['localhost:3000', 'http://localhost:3000/'],
    [' LOCALHOST/a?b#c ', 'http://localhost/a?b#c'],
    ['[::1]:80/x', 'http://[::1]/x'],
    ['app.localhost', 'http://app.localhost/'],
    ['devbox:8080', 'http://devbox:8080/'],
    ['example.com/a.html', 'https://example.com/a.html'],
    ['index.html', file('index.html')],
    ['./src/a.html?x=1#y', `${file('src/a.html')}?x=1#y`],
    ['src/a.html', file('src/a.html')],
    ['about:blank', 'about:blank'],
  ])('%s means %s', (address, url) => {
    expect(sites.resolveUrl(address)).toBe(url);
  });

  test.each([
    'chrome://version',
    'CHROME://flags',
    'edge://settings',
    'devtools://devtools',
    ' javascript:alert(1)',
    'java\nscript:alert(1)',
    'javascript:1',
    'view-source:http://a',
    'about:version',
    'file:///etc/hosts',
    '../a.html',
  ])('%j is refused', (address) => {
    expect(() => sites.resolveUrl(address)).toThrow(/^E_DENIED/);
  });

  test.each([
    ['http://127.0.0.1:3000/', undefined],
    ['https://a.b.localhost/', undefined],
    ['http://localhost.example.com/', 'http://localhost.example.com'],
    ['http://localhost@example.com/', 'http://example.com'],
    ['http://127.0.0.1.example.com/', 'http://127.0.0.1.example.com'],
    ['blob:https://example.com/id', 'https://example.com'],
  ])('the origin to approve for %s is %s', (url, origin) => {
    expect(remoteOrigin(url)).toBe(origin);
  });
});
