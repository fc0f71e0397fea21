import { clip, quote } from '../../base/text';
import type { Line } from './snapshot';

export interface LineStyle {
  /** Without it, lines have no refs. */
  ref?: (line: Line) => string | undefined;
  /** The most characters of any one text. */
  maxLength?: number;
  /** Give the line a ref even if its role rarely needs one. */
  forceRef?: boolean;
}

const RARELY_ADDRESSED = new Set(['text', 'gap', 'row', 'list', 'listitem']);

function formatInRow(line: Line, style: LineStyle): string {
  if (line.role === 'text' && !line.states) return formatCell(line.name ?? '', style);
  const isShown = !line.role.startsWith('list') || line.interactive;
  const parts = isShown ? [formatLine(line, style.forceRef ? { ...style, forceRef: false } : style)] : [];
  for (const child of line.children ?? []) parts.push(formatInRow(child, style));
  return parts.join(' ');
}

function formatCell(cell: string | Line[], style: LineStyle): string {
  if (typeof cell !== 'string') return cell.map((line) => formatInRow(line, style)).join(' ');
  // Quotes cost tokens in every cell, so they are kept for text that could pass for a separator or an element.
  return /[|"[]/.test(cell) ? quote(cell, style.maxLength) : clip(cell, style.maxLength ?? Infinity);
}

/** `button "Save" [e12] disabled`. Text is only quoted, and a row is its cells. */
export function formatLine(line: Line, style: LineStyle = {}): string {
  const { role, name, value, states, level, cells } = line;
  if (role === 'gap') return `… ${line.count} ${states ?? 'more'}`;
  const ref = (style.forceRef || line.interactive || !RARELY_ADDRESSED.has(role)) && style.ref?.(line);
  let text = role === 'text' ? '' : role;
  if (name) text += `${text && ' '}${quote(name, style.maxLength)}`;
  if (ref) text += ` [${ref}]`;
  if (level) text += ` h${level}`;
  if (value) text += ` value=${quote(value, style.maxLength)}`;
  if (states) text += ` ${states}`;
  return cells ? `${text}: ${cells.map((cell) => formatCell(cell, style)).join(' | ')}` : text;
}

export function formatOutline(lines: Line[], style: LineStyle, indent = '', into: string[] = []): string[] {
  for (const line of lines) {
    into.push(indent + formatLine(line, style));
    if (line.children) formatOutline(line.children, style, `${indent}  `, into);
  }
  return into;
}

/** All the words that a line shows. */
export function wordsOf(line: Line): string {
  const cells = line.cells?.map((cell) => (typeof cell === 'string' ? cell : cell.map(deepWordsOf).join(' '))) ?? [];
  return [line.name, line.value, ...cells].filter(Boolean).join(' ');
}

export function deepWordsOf(line: Line): string {
  return [wordsOf(line), ...(line.children ?? []).map(deepWordsOf)].join(' ').trim();
}
