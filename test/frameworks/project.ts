import fs from 'node:fs';
import path from 'node:path';

const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));

/** A folder's files by relative path, in the form that `writeFiles` takes. */
export function readFiles(folder) {
  const names = fs.readdirSync(folder, { recursive: true });
  const files = names.filter((name) => fs.statSync(path.join(folder, name)).isFile());
  return Object.fromEntries(
    files.map((name) => [name.replaceAll(path.sep, '/'), fs.readFileSync(path.join(folder, name))]),
  );
}

/** Writes files into an app, with the pinned packages that they name in quotes. A text of `null` deletes a file. */
export function writeFiles(root, files, installFolder, packages = []) {
  const texts = Object.values(files).join('\n');
  const pinned = Object.keys(readJson(path.join(installFolder, 'package.json')).dependencies);
  const named = pinned.filter((name) => new RegExp(`['"]${name}['"/]`).test(texts));
  linkPackages(root, [...named, ...packages], installFolder);

  for (const [name, text] of Object.entries(files)) {
    const file = path.join(root, name);
    // Writing through a hard link would change the shared install.
    if (text === null || fs.statSync(file, { throwIfNoEntry: false })?.nlink > 1) fs.rmSync(file, { force: true });
    if (text === null) continue;
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
  }
}

/**
 * Gives the app a real node_modules of hard links, with these packages and all that they can load. Symbolic links
 * would not do: Turbopack refuses those that leave its root, and other bundlers would report paths outside the app.
 */
function linkPackages(root, names, installFolder) {
  const locked = readJson(path.join(installFolder, 'package-lock.json')).packages;
  const resolve = (name, from) => {
    const folder = path.posix.join(from, 'node_modules', name);
    if (locked[folder]) return folder;
    return from ? resolve(name, from.replace(/\/?node_modules\/(@[^/]+\/)?[^/]+$/, '')) : undefined;
  };
  const unknown = names.find((name) => !resolve(name, ''));
  if (unknown) throw new Error(`"${unknown}" is not installed. Add it to test/frameworks/package.json.`);

  const folders = new Set(names.map((name) => resolve(name, '')));
  for (const folder of folders) {
    const { dependencies, optionalDependencies, peerDependencies } = locked[folder];
    for (const name of Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies })) {
      const found = resolve(name, folder);
      if (found) folders.add(found);
    }
  }
  // Sorted, so that a package brings its nested ones. Packages for other systems are locked but not installed.
  for (const folder of [...folders].sort()) {
    const [from, to] = [path.join(installFolder, folder), path.join(root, folder)];
    if (fs.existsSync(from) && !fs.existsSync(to)) linkFolder(from, to);
  }
}

function linkFolder(from, to) {
  fs.mkdirSync(to, { recursive: true });
  // Hard links cannot cross file systems.
  const place = fs.statSync(from).dev === fs.statSync(to).dev ? fs.linkSync : fs.copyFileSync;
  for (const entry of fs.readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [path.join(from, entry.name), path.join(to, entry.name)];
    if (entry.isDirectory()) linkFolder(source, target);
    else if (entry.isFile()) place(source, target);
  }
}
