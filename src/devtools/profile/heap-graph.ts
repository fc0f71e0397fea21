/** The parts of a `.heapsnapshot` file that are read. */
export interface HeapSnapshot {
  snapshot: {
    meta: {
      node_fields: string[];
      node_types: [string[]];
      edge_fields: string[];
      edge_types: [string[]];
      location_fields?: string[];
    };
  };
  nodes: number[];
  edges: number[];
  strings: string[];
  locations?: number[];
}

/** The objects of one constructor. */
export interface HeapGroup {
  name: string;
  /** Where the constructor starts, counted from 0. */
  location?: { scriptId: string; lineNumber: number; columnNumber: number };
  count: number;
  /** The size of its objects created since the last snapshot, with the new plain data that they retain. */
  newBytes: number;
  /** The retaining path from a GC root to one of those objects. */
  path: { edge: string; isVariable: boolean }[];
}

export interface HeapSummary {
  bytes: number;
  lastId: number;
  groups: Map<string, HeapGroup>;
}

const PLAIN = /^(Object|Array|Map|Set|ArrayBuffer|\w+Array|\(.*)$/;
const LABELS: Record<string, string> = {
  string: '(string)',
  'concatenated string': '(string)',
  'sliced string': '(string)',
  closure: '(closure)',
  regexp: 'RegExp',
};
const MAX_PATH_LENGTH = 12;

/** Counts a heap by constructor. Objects keep their ids between snapshots, so those above `sinceId` are new. */
export function summarizeHeap(
  { snapshot: { meta }, nodes, edges, strings, locations = [] }: HeapSnapshot,
  sinceId: number,
): HeapSummary {
  const reader = (table: number[], fields: string[], name: string) => {
    const [width, offset] = [fields.length, fields.indexOf(name)];
    return (row: number) => (offset < 0 ? 0 : (table[row * width + offset] ?? 0));
  };
  const ofNode = (name: string) => reader(nodes, meta.node_fields, name);
  const ofEdge = (name: string) => reader(edges, meta.edge_fields, name);
  const ofLocation = (name: string) => reader(locations, meta.location_fields ?? [], name);
  const node = {
    type: ofNode('type'),
    name: ofNode('name'),
    id: ofNode('id'),
    size: ofNode('self_size'),
    edges: ofNode('edge_count'),
    detached: ofNode('detachedness'),
  };
  const edge = { type: ofEdge('type'), name: ofEdge('name_or_index'), to: ofEdge('to_node') };
  const place = {
    node: ofLocation('object_index'),
    script: ofLocation('script_id'),
    line: ofLocation('line'),
    column: ofLocation('column'),
  };
  const width = meta.node_fields.length;
  const count = nodes.length / width;
  const edgeType = (row: number) => meta.edge_types[0][edge.type(row)];

  const firstEdge = new Uint32Array(count + 1);
  for (let at = 0; at < count; at++) firstEdge[at + 1] = (firstEdge[at] ?? 0) + node.edges(at);
  const placeOf = new Map<number, number>();
  for (let row = 0; row * (meta.location_fields?.length ?? 1) < locations.length; row++)
    placeOf.set(place.node(row) / width, row);

  // Breadth first, so that each object's parent is on its shortest path to a root.
  const [parent, via] = [new Int32Array(count).fill(-1), new Int32Array(count)];
  const order = [0];
  for (const at of order) {
    for (let row = firstEdge[at] ?? 0; row < (firstEdge[at + 1] ?? 0); row++) {
      const to = edge.to(row) / width;
      if (to === 0 || parent[to] !== -1 || edgeType(row) === 'weak') continue;
      [parent[to], via[to]] = [at, row];
      order.push(to);
    }
  }

  const labelOf = (at: number): string | undefined => {
    const [type = '', name = ''] = [meta.node_types[0][node.type(at)], strings[node.name(at)]];
    if (type === 'native')
      return node.detached(at) === 2 && name.startsWith('<') ? `Detached ${/^<[\w-]+/.exec(name)?.[0]}>` : undefined;
    if (type !== 'object') return LABELS[type];
    // Plain objects are named after their keys.
    return name.includes(' / ') ? undefined : name.startsWith('{') ? 'Object' : name.slice(0, 80);
  };
  const pathTo = (end: number) => {
    const path: HeapGroup['path'] = [];
    for (let at = end; at > 0 && path.length < MAX_PATH_LENGTH; at = parent[at] ?? 0) {
      const [row, type] = [via[at] ?? 0, edgeType(via[at] ?? 0)];
      if (type === 'property' || type === 'context')
        path.unshift({ edge: `${strings[edge.name(row)]}`.slice(0, 60), isVariable: type === 'context' });
      if (type === 'context') break;
    }
    return path;
  };

  const summary: HeapSummary = { bytes: 0, lastId: 0, groups: new Map() };
  const owners = new Map<number, HeapGroup>();
  const newest = new Map<HeapGroup, number>();
  for (const at of order) {
    summary.bytes += node.size(at);
    // The browser's own objects are numbered apart, with even ids.
    if (node.id(at) % 2) summary.lastId = Math.max(summary.lastId, node.id(at));
    const name = labelOf(at);
    let group: HeapGroup | undefined;
    if (name !== undefined) {
      const row = PLAIN.test(name) ? undefined : placeOf.get(at);
      const location =
        row === undefined
          ? undefined
          : { scriptId: String(place.script(row)), lineNumber: place.line(row), columnNumber: place.column(row) };
      const key = location ? `${name} ${location.scriptId}:${location.lineNumber}:${location.columnNumber}` : name;
      group = summary.groups.get(key) ?? { name, location, count: 0, newBytes: 0, path: [] };
      summary.groups.set(key, group);
      group.count++;
    }
    if (node.id(at) <= sinceId && !name?.startsWith('Detached')) continue;
    const inherited = owners.get(parent[at] ?? -1);
    const owner = group && !PLAIN.test(group.name) ? group : ((sinceId ? inherited : undefined) ?? group ?? inherited);
    if (!owner) continue;
    owners.set(at, owner);
    owner.newBytes += node.size(at);
    if (owner === group && owner !== inherited && node.size(at) >= node.size(newest.get(owner) ?? 0))
      newest.set(owner, at);
  }
  for (const [group, at] of newest) group.path = pathTo(at);
  return summary;
}
