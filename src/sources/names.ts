import { isLoopback } from '../base/loopback';

const LIBRARY =
  /(?:^|\/)(?:node_modules|bower_components|\.yarn|\.angular\/cache|\.svelte-kit\/generated)\/|\/@(?:vite\/|react-refresh|id\/)|^webpack[\w-]*:.*\/webpack\/(?:bootstrap|runtime|startup|before-startup|after-startup)|\[turbopack\]|^(?:chrome-extension|node):|^<anonymous>$/;
// Turbopack names a chunk after the folder that all of its modules share, and shortens a long name with a hash.
const LIBRARY_CHUNK = /\/_next\/static\/chunks\/(?:[^/]*node_modules_|\w+_next_dist_|turbopack-|%5Bturbopack%5D)/;
const SCHEME_AND_HOST = /^(?:[a-z][\w+.-]+:\/\/[^/]*)/i;
// What bundlers put before a path: a Vite prefix, a webpack layer, a Turbopack root.
const PREFIX = /^\/(?:@fs(?=\/)|\([\w-]+\)(?=\/\.\.?\/)|\[project\](?=\/))/;

/** Whether an address or a source's name is a dependency's or a bundler's, judging by the name alone. */
export function isLibrary(name: string): boolean {
  return LIBRARY.test(name) || LIBRARY_CHUNK.test(name);
}

/** React evaluates a stub for each frame of a server component, mapped to its source. None of that source runs in it. */
export const isServerStandIn = (url: string): boolean => /^(about|rsc):\/\/React\//.test(url);

/** Whether a URL is a file, or is served from this machine. */
export function isLocal(url: string): boolean {
  return url.startsWith('file:') || (isLoadable(url) && URL.canParse(url) && isLoopback(new URL(url).hostname));
}

/** Whether a browser loads this address. Any other names code that was evaluated, as webpack's modules are in development. */
export function isLoadable(url: string): boolean {
  return /^(https?|file):/.test(url);
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** The path in an address or a source's name, without scheme, query and bundler prefix. It may be absolute on disk. */
export function pathOf(name: string): string {
  const address = name.replace(/^(?:about|rsc):\/\/React\/\w+\//, '').replace(/[?#].*/s, '');
  const withLoaders = decoded(address.replace(SCHEME_AND_HOST, '')).replaceAll('\\', '/').replace(PREFIX, '');
  return withLoaders.slice(withLoaders.lastIndexOf('!') + 1).replace(/^.*\/(?=[a-z]:\/)/i, '');
}

/** A path's segments after its last `..`, without `.` and empty ones. */
export function segmentsOf(path: string): string[] {
  const segments = path.split('/');
  return segments.slice(segments.lastIndexOf('..') + 1).filter((segment) => segment && segment !== '.');
}

/** How to show a source that is not a workspace file. */
export function labelOf(name: string): string {
  const path = pathOf(name);
  const dependency = path.lastIndexOf('node_modules/');
  if (dependency >= 0) return path.slice(dependency);
  return isLoadable(name) ? name : segmentsOf(path).join('/') || name;
}
