import { expect, test, vi } from 'vitest';
import { isInside } from '../../src/base/files';

vi.mock('node:path', async (original) => ({ default: (await original()).win32 }));

test.each([
  ['C:\\app', 'c:\\APP\\src\\main.ts', true],
  ['c:\\app', 'C:/app/src/main.ts', true],
  ['C:\\app', 'C:\\app\\..cache\\file', true],
  ['\\\\server\\share\\app', '\\\\server\\share\\app\\index.html', true],
  ['C:\\app', 'C:\\app-old\\main.ts', false],
  ['C:\\app', 'C:\\app\\..\\secret', false],
  ['C:\\app', 'D:\\app\\main.ts', false],
  ['C:\\app', '\\\\server\\share\\app\\main.ts', false],
  ['\\\\server\\share\\app', '\\\\server\\other\\app\\main.ts', false],
])('on Windows, whether %s holds %s: %s', (folder, file, expected) => {
  expect(isInside(folder, file)).toBe(expected);
});
