import { PASS_THROUGH, RECORDER } from '../../protocol/trace-sites';
import { rewriteMarker } from '../../sources/rewrites';
import { Insertions } from './insertions';
import { Origins, type OwnSources } from './origins';
import { SiteTableBuilder } from './site-table';
import { StatementRewriter, afterDirectives } from './statements';
import { inlineJson, parseScript } from './syntax';

export interface RewriteJob {
  /** Names this version of the script, here and in the page. */
  id: number;
  /** The number of its first site. */
  base: number;
  text: string;
  map?: OwnSources;
  /** The scripts inside an HTML document, as offsets. By default the whole text is one script. */
  parts?: [start: number, end: number][];
}

export interface Rewritten {
  text: string;
  shifts: Int32Array<ArrayBuffer>;
  /** How many sites it has. */
  count: number;
}

/** Adds the calls that record what a script does. It throws if the text does not parse. */
export function rewrite({ id, base, text, map, parts = [[0, text.length]] }: RewriteJob): Rewritten {
  const insertions = new Insertions();
  const origins = new Origins(text, map);
  let count = 0;
  for (const [start, end] of parts) {
    // Padding keeps the offsets those of the whole text.
    const program = parseScript(' '.repeat(start) + text.slice(start, end));
    const [first] = program.body;
    if (!first) continue;
    const sites = new SiteTableBuilder(program);
    const prelude = insertions.add(afterDirectives(program.body) ?? first.start, '');
    new StatementRewriter({ base: base + count, sites, insertions, origins }).block(program.body, {
      owner: -1,
      guard: -1,
    });
    const { length } = sites.table.sites;
    const table = inlineJson(JSON.stringify(sites.table));
    prelude.text = `;${rewriteMarker(id)}${PASS_THROUGH}${RECORDER}.script(${id},${base + count},${length},${table});`;
    count += length;
  }
  return { ...insertions.apply(text), count };
}
