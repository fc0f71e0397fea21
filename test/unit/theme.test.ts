import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';

test('the theme of web-debug ui has every editor variable that a panel needs', () => {
  const theme = fs.readFileSync('webview/page/theme.css', 'utf8');
  const needed = fs
    .readdirSync('webview', { recursive: true })
    .filter((file) => /\.(css|tsx?)$/.test(file))
    // One with a fallback is not needed.
    .flatMap(
      (file) => fs.readFileSync(path.join('webview', file), 'utf8').match(/(?<=var\()--vscode-[\w-]+(?=\))/g) ?? [],
    );
  expect(needed).toContain('--vscode-foreground');
  expect([...new Set(needed)].filter((name) => !theme.includes(`${name}:`))).toEqual([]);
});
