import { within } from '../../base/async';
import { ignore } from '../../base/errors';
import { isOwnScript } from '../../server/probe/events';
import { isLibrary } from '../../sources/names';
import { nearestFiles } from './breakpoints';
import type { DebugTarget } from './target';

const MAX_NAMED_SOURCES = 3000;
const MAX_STAND_INS = 20;
const STAND_IN_TIMEOUT_MS = 3000;

/** The loaded files whose names are most like this one. */
export async function filesLike(file: string, targets: DebugTarget[]): Promise<string[]> {
  const scripts = targets.flatMap((target) => target.scripts());
  const codes = await Promise.all(scripts.map((script) => script.code().catch(ignore)));
  const own = codes.flatMap((code) =>
    (code
      ? (code.map?.sources.map((name, index) => ({ code, name, index })) ?? [{ code, name: code.url, index: -1 }])
      : []
    ).filter(({ name }) => name && !isLibrary(name)),
  );
  const nearest = nearestFiles(
    file,
    own.slice(0, MAX_NAMED_SOURCES).map(({ name }) => name),
  );
  const sources = nearest.flatMap((wanted) => own.find(({ name }) => name === wanted) ?? []);
  return [
    ...new Set(
      await Promise.all(
        sources.map(({ code, index }) => code.source(index).then(({ workspace, path }) => workspace?.path ?? path)),
      ),
    ),
  ];
}

/** Whether React has shown the file to be a server component's. */
export async function isServerComponent(file: string, targets: DebugTarget[]): Promise<boolean> {
  const scripts = targets.flatMap((target) => target.scripts({ standIns: true }));
  const own = scripts.filter(({ parsed }) => isOwnScript(parsed.url.replace(/^.*?React\/\w+\//, '')));
  const sources = own.slice(-MAX_STAND_INS).map(async (script) => (await script.code()).sourcesOf(file));
  return (await within(STAND_IN_TIMEOUT_MS, Promise.all(sources).catch(ignore)))?.some(({ length }) => length) ?? false;
}
