import { parseHTML } from 'linkedom';
import { Operation } from '../../src/page/operation';
import { flatten, snapshot } from '../../src/page/outline/snapshot';

const CONTROLS =
  /^(button|link|textbox|searchbox|checkbox|radio|switch|combobox|listbox|slider|spinbutton|tab|menuitem\w*|treeitem)$/;
// Chrome's own names for roles that ARIA calls otherwise, or has none for.
const CHROME_ROLES = {
  DisclosureTriangle: 'button',
  'doc-noteref': 'link',
  'doc-backlink': 'link',
  'doc-biblioref': 'link',
};
const squash = (text = '') => text.replace(/\s+/g, ' ').trim();

/** Compares our controls with those in Chrome's accessibility tree, node by node. One that only one side has is a difference. */
export async function sameAsChrome(tab) {
  const sites = { mayRead: () => true, mayAct: () => true, checkRead() {}, checkAct() {} };
  const op = new Operation(tab, { signal: AbortSignal.timeout(200_000), deadline: performance.now() + 200_000, sites });
  const lines = flatten(await snapshot(op, {}), { cells: true }).filter(
    (line) => CONTROLS.test(line.role) && !line.doc.frame.parent,
  );
  const ours = new Map();
  for (const line of lines) ours.set(await line.doc.backendNodeId(op, line.id), `${line.role} ${squash(line.name)}`);
  const theirs = new Map();
  for (const { ignored, role, name, backendDOMNodeId } of (await op.send('Accessibility.getFullAXTree')).nodes) {
    const known = CHROME_ROLES[role?.value] ?? role?.value;
    if (!ignored && CONTROLS.test(known)) theirs.set(backendDOMNodeId, `${known} ${squash(name?.value)}`);
  }
  const nodes = [...new Set([...ours.keys(), ...theirs.keys()])];
  const differences = nodes
    .filter((node) => ours.get(node) !== theirs.get(node))
    .map((node) => `${ours.get(node)} ≠ ${theirs.get(node)}`);
  return { total: nodes.length, agreed: nodes.length - differences.length, differences };
}

const wordsOf = (text) => text.toLowerCase().match(/\p{sc=Han}|[^\P{L}\p{sc=Han}]+|\p{N}+/gu) ?? [];

export const wordsOfHtml = (html) =>
  wordsOf(parseHTML(`<html><body>${html.replace(/</g, ' <')}</body></html>`).document.body.textContent);
export const wordsOfMarkdown = (markdown) =>
  wordsOf(markdown.replace(/!\[(\\.|[^\]])*\]\([^)]*\)|\]\([^)]*\)|^```\w+/gm, ' '));

/** The share of the expected words that were found, and the share of the found words that were expected. */
export function overlap(expected, found) {
  const left = new Map();
  for (const word of found) left.set(word, (left.get(word) ?? 0) + 1);
  const shared = expected.filter((word) => left.get(word) > 0 && left.set(word, left.get(word) - 1)).length;
  return { recall: shared / expected.length, precision: shared / found.length };
}
