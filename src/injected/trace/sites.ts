import type { SitePosition } from '../../protocol/trace';
import {
  SITE_FLAGS,
  SITE_KINDS,
  type KeyPath,
  type Parameter,
  type SiteKind,
  type SiteTable,
} from '../../protocol/trace-sites';
import type { Recording } from './recording';

export interface Binding {
  name: string;
  owner: Site | undefined;
  /** Its place in a frame's `args`, or -1. */
  parameter: number;
  writes: { site: Site; path: KeyPath }[];
}

/** An expression, function or exit of a rewritten script. */
export interface Site extends SitePosition {
  id: number;
  kind: SiteKind;
  flags: number;
  name: string;
  owner?: Site;
  guard?: Site;
  parent?: Site;
  children: (Site | undefined)[];
  binding?: Binding;
  /** The variables that it gives their values. */
  assigns?: Binding[];
  keys?: (string | null)[];
  parameters?: Parameter[];
}

export const has = (site: Site, flag: keyof typeof SITE_FLAGS) => (site.flags & SITE_FLAGS[flag]) !== 0;
export const isCall = ({ kind }: Site) => kind === 'call' || kind === 'method' || kind === 'new';
export const positionOf = ({ script, source, line, column }: SitePosition): SitePosition => ({
  script,
  source,
  line,
  column,
});
export const sameLine = (a: SitePosition, b: SitePosition) =>
  a.line === b.line && a.source === b.source && a.script === b.script;

function decode(script: number, base: number, table: SiteTable): Site[] {
  const sites = table.sites.map(([kind, flags, , , source, line, column, name], index): Site => {
    const id = base + index;
    return {
      id,
      kind: SITE_KINDS[kind] ?? 'other',
      flags,
      name,
      script,
      source,
      line,
      column,
      children: [],
      owner: undefined,
      guard: undefined,
      parent: undefined,
    };
  });
  const bindings = table.bindings.map(([name, owner, parameter, rows]) => {
    const binding: Binding = { name, owner: sites[owner], parameter, writes: [] };
    for (const [index, path] of rows) {
      const site = sites[index];
      if (!site) continue;
      binding.writes.push({ site, path });
      (site.assigns ??= []).push(binding);
    }
    return binding;
  });
  table.sites.forEach(([, , owner, guard, , , , , children, detail], index) => {
    const site = sites[index] as Site;
    site.owner = sites[owner];
    site.guard = sites[guard];
    site.children = children.map((child) => sites[child]);
    for (const child of site.children) if (child) child.parent = site;
    if (site.kind === 'variable') site.binding = bindings[(detail as number | undefined) ?? -1];
    else if (site.kind === 'object') site.keys = detail as Site['keys'];
    else if (site.kind === 'function') site.parameters = detail as Parameter[];
  });
  return sites;
}

/** The sites of a document's scripts. A script's table is decoded when one of its sites is first wanted. */
export class Sites {
  private readonly scripts: { id: number; base: number; count: number; table: string; sites?: Site[] }[] = [];
  private last: Sites['scripts'][number] | undefined;

  constructor(private readonly recording: Recording) {}

  get(id: number): Site | undefined {
    const holds = (script: { base: number; count: number }) => id >= script.base && id < script.base + script.count;
    if (!this.last || !holds(this.last)) this.last = this.all().find(holds);
    return this.last && this.sitesOf(this.last)[id - this.last.base];
  }

  /** The sites of the scripts that pass a test, which may look at a table's text to avoid decoding it. */
  inScripts(wanted: (id: number, table: string) => boolean): Site[] {
    return this.all().flatMap((script) => (wanted(script.id, script.table) ? this.sitesOf(script) : []));
  }

  private all() {
    if (this.scripts.length === this.recording.scripts.size) return this.scripts;
    const known = new Set(this.scripts.map(({ base }) => base));
    for (const [base, script] of this.recording.scripts) if (!known.has(base)) this.scripts.push({ ...script, base });
    return this.scripts;
  }

  private sitesOf(script: Sites['scripts'][number]): Site[] {
    // Not through JSON.parse, which the recorder watches for the page's data.
    return (script.sites ??= decode(script.id, script.base, this.recording.parseJson(script.table) as SiteTable));
  }
}

/** Every site inside an expression, without those in its functions' bodies. */
export function descendants(site: Site): Site[] {
  return site.children.flatMap((child) => (child ? [child, ...descendants(child)] : []));
}
