import type { PageElement } from '../document';
import { wordsOf } from './format';
import { flatten, inCells, type Line } from './snapshot';

/** The lines that pass, inside the containers that lead to them. */
function keep(lines: Line[], passes: (line: Line) => boolean, isContext: (line: Line) => boolean): Line[] {
  return lines.flatMap((line) => {
    const children = keep(line.children ?? [], passes, isContext);
    if (passes(line) || (children.length && isContext(line))) return [{ ...line, children }];
    return children;
  });
}

export function onlyInteractive(lines: Line[]): Line[] {
  // A row stays whole, since its text is what tells its buttons from those of the next.
  const operable = (line: Line) =>
    flatten([line, ...inCells(line)].map((part) => (part === line ? { ...line, children: undefined } : part))).some(
      (part) => part.interactive,
    );
  return keep(
    lines,
    (line) => line.role === 'gap' || operable(line),
    (line) => !['list', 'listitem'].includes(line.role),
  );
}

export function withKeywords(lines: Line[], keywords: string[]): Line[] {
  const wanted = keywords.map((word) => word.toLowerCase());
  const mentions = (line: Line) => {
    const text = `${line.role === 'text' ? '' : line.role} ${wordsOf(line)}`.toLowerCase();
    return wanted.some((word) => text.includes(word));
  };
  return keep(lines, mentions, () => true);
}

/** `depth` levels, with a gap for what lies below. */
export function toDepth(lines: Line[], depth: number): Line[] {
  return lines.map((line) => {
    if (!line.children?.length) return line;
    const count = flatten(line.children).reduce((sum, inner) => sum + (inner.count ?? 1), 0);
    const gap: Line = { role: 'gap', doc: line.doc, id: line.id, part: 0, count };
    return { ...line, children: depth > 1 ? toDepth(line.children, depth - 1) : [gap] };
  });
}

/** A heading, and what follows it up to the next heading of its level. */
export function sectionOf(lines: Line[], heading: PageElement): Line[] | undefined {
  const start = lines.findIndex(
    (line) => line.role === 'heading' && line.doc === heading.doc && line.id === heading.id,
  );
  const level = lines[start]?.level;
  if (level === undefined) {
    for (const line of lines) {
      const section = line.children && sectionOf(line.children, heading);
      if (section) return section;
    }
    return undefined;
  }
  const end = lines.findIndex((line, at) => at > start && (line.level ?? Infinity) <= level);
  return lines.slice(start, end === -1 ? undefined : end);
}
