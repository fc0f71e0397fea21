import { formatLine, wordsOf, type LineStyle } from './format';
import type { Line } from './snapshot';

// Each line is ranked by roughly how many lines of its own section come before it, and the outline is cut at the
// highest rank that fits. So every section keeps its start, and headings, landmarks and controls outlast prose and rows.
const CHARS_PER_RANK = 60;
const STRUCTURE = new Set(
  'heading banner navigation main contentinfo complementary form search region iframe table'.split(' '),
);
const URGENT = new Set(['dialog', 'alertdialog', 'alert']);
const LAST_LINES_KEPT = 2;
const MIN_TEXT_LENGTH = 80;
// The top of a page is read first, so it gets up to five times the detail, fading over this many lines.
const OPENING = { lines: 400, weight: 0.2 };
const ASIDE_RANK = 3;
const MIN_LINE_WEIGHT = 0.5;
const FIRST_TRIAL_LINES = 256;

interface Ranked {
  line: Line;
  /** Its own rank, or the lowest of a line inside it. */
  rank: number;
  children: Ranked[];
  /** How many lines it stands for, with those inside. */
  size: number;
}

/** A paragraph that links have split into many lines becomes one, or only its first few words would be shown. */
function joinProse(lines: Line[]): Line[] {
  const joined: Line[] = [];
  for (let at = 0; at < lines.length; at++) {
    const first = lines[at] as Line;
    let end = at;
    for (let next = at + 1; first.role === 'text' && next < lines.length; next++) {
      const { role, id } = lines[next] as Line;
      if (role === 'text' && id === first.id) end = next;
      else if (role !== 'link') break;
    }
    const name = lines
      .slice(at, end + 1)
      .map((line) => line.name)
      .join(' ')
      .replace(/ (?=[.,;:)[])|(?<=\() /g, '');
    if (end > at && name.length > MIN_TEXT_LENGTH) {
      joined.push({ ...first, role: 'paragraph', name });
      at = end;
    } else joined.push(first);
  }
  return joined;
}

function rankAll(given: Line[], base: number, ranks: number[]): Ranked[] {
  const lines = joinProse(given);
  let before = 0;
  let opened = false;
  return lines.map((line, index) => {
    const { role, place = 0 } = line;
    if (role === 'heading' || place !== (lines[index - 1]?.place ?? 0)) before = 0;
    const weight = Math.min(1, OPENING.weight + ranks.length / OPENING.lines);
    const flow = (index >= lines.length - LAST_LINES_KEPT ? Math.min(before, LAST_LINES_KEPT) : before) * weight;
    let rank = base + place + flow + (role === 'note' ? ASIDE_RANK : 0);
    if (role === 'heading') opened = false;
    if (URGENT.has(role)) rank = place;
    else if (role === 'paragraph' && !opened) {
      // A section's first paragraph says more than the links and tables before it.
      rank = base + place / 5;
      opened = true;
    } else if (STRUCTURE.has(role)) rank = (base + place) / 5 + (line.level ?? 0) / 20;
    else if (line.interactive && role !== 'link') rank = base / 2 + place + flow / 10;
    // No two ranks are equal, so the cut can fall between any two lines.
    rank += ranks.length * 1e-7;
    ranks.push(rank);
    if (role !== 'note') before += Math.max(MIN_LINE_WEIGHT, wordsOf(line).length / CHARS_PER_RANK);
    const children = rankAll(line.children ?? [], STRUCTURE.has(role) && place ? base + place : rank, ranks);
    const saysNothingAlone = role === 'gap' || role === 'list' || role === 'listitem';
    return {
      line,
      children,
      rank: children.reduce(
        (lowest, child) => Math.min(lowest, child.rank),
        saysNothingAlone && !line.name ? Infinity : rank,
      ),
      size: children.reduce((sum, child) => sum + child.size, line.count ?? 1),
    };
  });
}

function render(nodes: Ranked[], cut: number, ref: LineStyle['ref'], indent = '', into: string[] = []): string[] {
  const maxLength = Math.max(MIN_TEXT_LENGTH, Math.floor(cut * CHARS_PER_RANK));
  let hidden = { lines: 0, rows: false };
  const closeGap = () => {
    if (hidden.lines) into.push(`${indent}… ${hidden.lines} more${hidden.rows ? ' rows' : ''}`);
    hidden = { lines: 0, rows: false };
  };
  for (const { line, rank, children, size } of nodes) {
    if (rank > cut) {
      hidden = {
        lines: hidden.lines + size,
        rows: (hidden.rows || !hidden.lines) && (line.role === 'row' || (hidden.rows && line.role === 'gap')),
      };
      continue;
    }
    closeGap();
    into.push(indent + formatLine(line, { ref, maxLength, forceRef: children.some((child) => child.rank > cut) }));
    render(children, cut, ref, `${indent}  `, into);
  }
  closeGap();
  return into;
}

/** The most of an outline that `fits`. Trials are measured with `sampleRef`, so refs go only to lines that are shown. */
export function collapse(
  lines: Line[],
  fits: (text: string) => boolean,
  ref: LineStyle['ref'],
  sampleRef: string,
): string {
  const ranks: number[] = [];
  const ranked = rankAll(lines, 0, ranks);
  ranks.sort((a, b) => a - b);
  // Past the last rank every line is shown, and a higher cut only lets long texts run on.
  for (let cut = (ranks.at(-1) ?? 0) + 1; cut < 1000; cut *= 1.3) ranks.push(cut);
  let [low, high] = [0, ranks.length - 1];
  while (low < high) {
    // Rendering a long outline is slow, so the search starts from short ones.
    const middle = Math.min((low + high + 1) >> 1, 2 * low + FIRST_TRIAL_LINES);
    if (fits(render(ranked, ranks[middle] ?? 0, () => sampleRef).join('\n'))) low = middle;
    else high = middle - 1;
  }
  return render(ranked, ranks[low] ?? 0, ref).join('\n');
}
