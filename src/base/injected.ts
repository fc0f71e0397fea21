import { readFileSync } from 'node:fs';
import { assetPath } from './product';

const sources = new Map<string, string>();

/** An expression whose value is the exports of `src/injected/<name>.entry.ts`. */
export function injectedScript(name: string): string {
  const source =
    sources.get(name) ?? `(()=>{${readFileSync(assetPath(`injected/${name}.js`), 'utf8')};return bundle})()`;
  sources.set(name, source);
  return source;
}
