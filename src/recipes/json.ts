// A site's data has no contract, so it is read as unknown values, and whatever is absent is undefined.

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** Google starts its JSON with `)]}'`, so that it cannot be run as a script. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.replace(/^\)\]\}',?/, ''));
  } catch {
    return undefined;
  }
}

/** The value at a dotted path. */
export function at(data: unknown, path: string): unknown {
  return path.split('.').reduce((value, key) => (isObject(value) ? value[key] : undefined), data);
}

export function stringAt(data: unknown, path: string): string | undefined {
  const value = at(data, path);
  return typeof value === 'string' && value ? value : undefined;
}

export function listAt(data: unknown, path: string): unknown[] {
  const value = at(data, path);
  return Array.isArray(value) ? value : [];
}

/** Every value under one of the keys, at any depth and in order. It looks neither inside a match nor under `skipped`. */
export function allUnder(data: unknown, keys: string[], skipped: string[] = []): unknown[] {
  if (!isObject(data)) return [];
  return Object.entries(data).flatMap(([key, value]) =>
    keys.includes(key) ? [value] : skipped.includes(key) ? [] : allUnder(value, keys, skipped),
  );
}

export const firstUnder = (data: unknown, key: string): unknown => allUnder(data, [key])[0];

function endOfObject(source: string, start: number): number {
  let [depth, inString] = [0, false];
  for (let index = start; index < source.length; index++) {
    const character = source[index];
    if (character === '"') inString = !inString;
    else if (inString) index += character === '\\' ? 1 : 0;
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) return index + 1;
  }
  return source.length;
}

/** The first JSON object that the scripts assign to a name, as a variable or a property. The scripts are not run. */
export function assignedObject(scripts: string[], name: string): unknown {
  // Inside a JSON string a quote is escaped, which keeps a title that quotes such an assignment from matching.
  const assignment = new RegExp(`\\b${name}["']?\\]?\\s*[=:]\\s*(?=\\{\\s*")`, 'g');
  for (const source of scripts) {
    for (const match of source.matchAll(assignment)) {
      const start = match.index + match[0].length;
      const value = parseJson(source.slice(start, endOfObject(source, start)));
      if (value !== undefined) return value;
    }
  }
  return undefined;
}
