import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { workspaceKey } from '../../src/base/product';
import { Gallery } from '../../src/page/gallery';
import { GalleryStore } from '../../src/panels/gallery-store';
import { temporaryFolder } from '../support/offline';

const image = (title) => ({
  title,
  mimeType: 'image/png',
  data: 'AAAA',
  tabId: 1,
  url: 'u',
  caller: 'You',
  width: 1,
  height: 1,
});
const idsOf = (gallery) => gallery.captures.all().map(({ id }) => id);

function useHome() {
  const home = temporaryFolder();
  onTestFinished(() => fs.rmSync(home, { recursive: true }));
  const warnings = [];
  const folderOf = (workspace = '/shop') => path.join(home, 'screenshots', workspaceKey(workspace));
  const load = (workspace = '/shop') => {
    const gallery = new Gallery();
    const store = new GalleryStore(gallery, home, workspace, { warn: (text) => warnings.push(text) });
    return { gallery, flush: () => store.flush() };
  };
  return { home, folderOf, load, warnings };
}

test('captures come back with their numbers, before one that is taken while they load', async () => {
  const { load } = useHome();
  const first = load();
  const kept = [
    first.gallery.add(image('a')),
    first.gallery.add({ ...image('b'), video: { format: 'gif', data: 'BB' } }),
  ];
  await first.flush();

  const [second, elsewhere] = [load(), load('/blog')];
  const fresh = second.gallery.add(image('c'));
  await Promise.all([second.flush(), elsewhere.flush()]);
  expect(second.gallery.captures.all()).toEqual([...kept, fresh]);
  expect([idsOf(second.gallery), idsOf(elsewhere.gallery)]).toEqual([[1, 2, 3], []]);
});

test('a deleted or evicted capture leaves the disk, and Undo puts one back in its place', async () => {
  const { load, folderOf } = useHome();
  const { gallery, flush } = load();
  for (let count = 0; count < 102; count++) gallery.add(image('x'));
  for (const id of [4, 5]) gallery.delete(id);
  expect([gallery.undoDelete(4), gallery.undoDelete(4), gallery.undoDelete(1)]).toEqual([true, false, false]);
  await flush();
  expect(idsOf(gallery).slice(0, 3)).toEqual([3, 4, 6]);
  const stored = fs.readdirSync(folderOf()).map((name) => parseInt(name));
  expect(stored.sort((a, b) => a - b)).toEqual(idsOf(gallery));
});

test('version 1 loads, and a damaged or later file is skipped and never overwritten', async () => {
  const { load, folderOf } = useHome();
  fs.mkdirSync(folderOf(), { recursive: true });
  const files = {
    '1.json': JSON.stringify({ version: 1, id: 1, time: 5, ...image('a') }),
    '2.json': '{"version": 1, "id',
    '3.json': JSON.stringify({ version: 2, id: 3, time: 5, ...image('b') }),
  };
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(folderOf(), name), text);
  const { gallery, flush } = load();
  gallery.add(image('c'));
  await flush();
  expect(idsOf(gallery)).toEqual([1, 4]);
  for (const [name, text] of Object.entries(files))
    expect(fs.readFileSync(path.join(folderOf(), name), 'utf8')).toBe(text);
});

test("another workspace's captures go after a month without use", async () => {
  const { load, folderOf } = useHome();
  const days = { '/shop': 40, '/old': 31, '/recent': 29 };
  for (const [workspace, age] of Object.entries(days)) {
    const time = new Date(Date.now() - age * 24 * 3600_000);
    fs.mkdirSync(folderOf(workspace), { recursive: true });
    fs.utimesSync(folderOf(workspace), time, time);
  }
  await load().flush();
  expect(Object.keys(days).filter((workspace) => fs.existsSync(folderOf(workspace)))).toEqual(['/shop', '/recent']);
});

test('a folder that cannot be written costs only the copy', async () => {
  const { home, load, warnings } = useHome();
  fs.writeFileSync(path.join(home, 'screenshots'), '');
  const { gallery, flush } = load();
  gallery.add(image('a'));
  await flush();
  expect([idsOf(gallery), warnings]).toEqual([[1], [expect.stringContaining('could not be stored')]]);
});
