/**
 * What an agent can learn about the source by evaluating a script in the page. It runs there, so it uses nothing outside
 * this function. With `selector`, it lists where the element and its owners are written, and gives the first of those files.
 * With `stack`, it maps an error's frames to their lines. With `file`, it gives that file.
 */
export async function readSource({ selector, stack, file }) {
  const SERVER_FRAME = /^about:\/\/React\/Server\/(.*)\?\d+$/;
  const LIBRARY = /node_modules|next[/_]dist|\/@vite|\/@react-refresh|\[turbopack\]/;
  const cache = (window.sourceMaps ??= new Map());

  async function loadSections(url) {
    const serverFile = SERVER_FRAME.exec(url)?.[1];
    const script = serverFile ? '' : await (await fetch(url)).text();
    const link = serverFile
      ? `/__nextjs_source-map?filename=${encodeURIComponent(serverFile)}`
      : [...script.matchAll(/^\/\/# sourceMappingURL=(\S+)/gm)].at(-1)?.[1];
    const map = link
      ? await (await fetch(new URL(link, serverFile ? location.href : url))).json()
      : { sources: [url], sourcesContent: [script] };
    return (map.sections ?? [{ offset: { line: 0 }, map }]).map(({ offset, map: one }) => ({
      offset: offset.line,
      mappings: one.mappings,
      files: one.sources.map((source, index) => ({
        url: new URL(source, url.replace(/^about:/, 'http:')).href,
        text: one.sourcesContent?.[index],
      })),
    }));
  }

  function sectionsOf(url) {
    const key = url.replace(/\?\d+$/, '');
    if (!cache.has(key))
      cache.set(
        key,
        loadSections(url).catch(() => []),
      );
    return cache.get(key);
  }

  function decode(segment) {
    const numbers = [];
    let [value, shift] = [0, 0];
    for (const letter of segment) {
      const digit = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'.indexOf(letter);
      value += (digit & 31) << shift;
      shift += 5;
      if (digit & 32) continue;
      numbers.push(value & 1 ? -(value >> 1) : value >> 1);
      [value, shift] = [0, 0];
    }
    return numbers;
  }

  async function original(url, line, column) {
    const section = (await sectionsOf(url)).findLast(({ offset }) => offset < line);
    if (!section?.mappings) return section && { ...section.files[0], line };
    let [source, sourceLine, found] = [0, 0, undefined];
    for (const row of section.mappings.split(';').slice(0, line - section.offset)) {
      let at = 0;
      for (const [step, sourceStep = 0, lineStep = 0] of row.split(',').filter(Boolean).map(decode)) {
        [at, source, sourceLine] = [at + step, source + sourceStep, sourceLine + lineStep];
        if (at < column || !found) found = { ...section.files[source], line: sourceLine + 1 };
      }
    }
    return found;
  }

  async function ownFrames(text) {
    const frames = [...text.matchAll(/((?:https?|about):\/\/\S+?):(\d+):(\d+)/g)].filter(
      ([, url]) => !LIBRARY.test(url),
    );
    const mapped = await Promise.all(
      frames.map(([, url, line, column]) => original(url, Number(line), Number(column))),
    );
    return mapped.filter((frame) => frame?.text && !LIBRARY.test(frame.url));
  }

  async function findFile(ending) {
    const urls = performance.getEntriesByType('resource').map(({ name }) => name);
    const scripts = urls.filter((url) => /\.(js|tsx?|vue)$/.test(url) && !LIBRARY.test(url));
    const isWanted = (url) => url.endsWith(ending.replace(/^public/, '')) || ending.endsWith(new URL(url).pathname);
    const direct = scripts.filter(isWanted);
    for (const url of direct.length ? direct : scripts) sectionsOf(url);
    const sections = (await Promise.all(cache.values())).flat();
    return sections.flatMap(({ files }) => files).find(({ url, text }) => text && isWanted(url));
  }

  async function ownersOf(element) {
    const owners = [];
    const fiber = element[Object.keys(element).find((key) => key.startsWith('__reactFiber'))];
    for (let owner = fiber; owner; owner = owner._debugOwner ?? owner.owner)
      owners.push(...(await ownFrames((owner._debugStack ?? owner.debugStack)?.stack ?? '')).slice(0, 1));
    for (let owner = element.__vueParentComponent; owner; owner = owner.parent)
      owners.push(await findFile(owner.type.__file));
    return owners.length ? owners : Promise.all([...document.scripts].map(({ src }) => findFile(src)));
  }

  const place = ({ url, line }) => url.split('/').slice(-2).join('/') + (line ? `:${line}` : '');
  if (stack) {
    const frames = await ownFrames(stack);
    return frames.map((frame) => `${place(frame)} ${frame.text.split('\n')[frame.line - 1].trim()}`).join('\n');
  }
  const found = (file ? [await findFile(file)] : await ownersOf(document.querySelector(selector))).filter(Boolean);
  return found.length ? `${found.map(place).join(' in ')}\n${found[0].text}` : 'The page cannot load that source.';
}
