import path from 'node:path';
import type { SourceFrame } from '../protocol/monitor';
import { isLibrary, isLoadable, pathOf } from '../sources/names';
import type { TabSources } from '../sources/tab-sources';
import { componentsIn } from './framework-text';

const ABOUT_USE = /^\[Vue warn\]: (Invalid prop|Missing required prop|Extraneous non-)/;

/** `PriceTag`, `price-tag` and `PriceTag.vue` are one name. */
const nameKey = (name: string) =>
  name
    .replace(/\.(vue|svelte)$/, '')
    .replace(/[-_]/g, '')
    .toLowerCase();

/** The one loaded file of the user's that has a component's name. */
async function componentFile(sources: TabSources, name: string, moment: number) {
  const fileName = (url: string) => path.posix.basename(pathOf(url));
  const urls = sources
    .urls()
    .filter(
      (url) => /\.(vue|svelte)(\?t=\d+)?$/.test(url) && !isLibrary(url) && nameKey(fileName(url)) === nameKey(name),
    );
  const url = urls.at(-1);
  if (!url || new Set(urls.map(pathOf)).size > 1) return undefined;
  const code = await sources.code(url, { moment });
  const [source] = await code.sourcesOf(fileName(url));
  if (source === undefined) return undefined;
  const lines = (await code.source(source)).text?.lines ?? [];
  return { lines, frameAt: (line: number, column: number) => code.frameAt({ source, line, column }) };
}

type ComponentFile = NonNullable<Awaited<ReturnType<typeof componentFile>>>;

/** The only match in a file, or else the file's start: one of several would be a guess. */
async function onlyMatch(
  { lines, frameAt }: ComponentFile,
  pattern: RegExp,
  accepts = (_match: RegExpExecArray) => true,
) {
  const places = lines.flatMap((text, at) =>
    [...text.matchAll(pattern)].filter(accepts).map(({ index }) => [at + 1, index + 1] as const),
  );
  const [place] = places;
  return place && places.length === 1 ? frameAt(...place) : { ...(await frameAt(1, 1)), column: 0, code: undefined };
}

/**
 * Vue and Svelte report from their schedulers, where no frame is the component's, and name it in the message. This puts
 * its file first: for a wrong prop, the tag in its parent.
 */
export async function withComponentFrame(
  text: string,
  frames: SourceFrame[],
  sources: TabSources,
  moment: number,
): Promise<SourceFrame[]> {
  const top = frames.find((frame) => !frame.library);
  // The code that a compiler adds for a block of a template has no mapping.
  const compiled =
    top && !top.file && isLoadable(top.path) ? /[^/]+\.(vue|svelte)$/.exec(pathOf(top.path))?.[0] : undefined;
  const names = compiled ? [compiled] : componentsIn(text);
  const isAboutUse = !compiled && ABOUT_USE.test(text);
  for (const [at, name] of names.entries()) {
    if (isAboutUse && at === 0) continue;
    if (!isAboutUse && !compiled && top && nameKey(path.posix.basename(top.path)) === nameKey(name)) break;
    const file = await componentFile(sources, name, moment);
    if (!file) continue;
    const inner = nameKey(names[at - 1] ?? '');
    const frame = text.includes('each_key_duplicate')
      ? await onlyMatch(file, /\{#each\b.*\)\s*\}/g)
      : await onlyMatch(file, /<([\w-]+)/g, ([, tag = '']) => nameKey(tag) === inner);
    return [frame, ...frames.filter((one) => !compiled || one !== top)];
  }
  return frames;
}
