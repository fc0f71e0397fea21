import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { RE2JS } from 're2js';
import type { Search } from './request-filter';
import { filter } from './requests';

const MAX_MATCHES = 500;

/** Matches may span the elements that colour a text, so its nodes are searched as one. */
function rangesIn(root: HTMLElement, searches: Search[]): Range[] {
  const nodes: { node: Node; start: number }[] = [];
  let text = '';
  for (const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT); walker.nextNode();) {
    nodes.push({ node: walker.currentNode, start: text.length });
    text += walker.currentNode.nodeValue;
  }
  const place = (offset: number): [Node, number] => {
    const { node = root, start = 0 } = nodes.findLast((one) => one.start <= offset) ?? {};
    return [node, offset - start];
  };
  const source = searches.map((search) => (search.isPattern ? `(?:${search.text})` : RE2JS.quote(search.text)));
  const matcher = RE2JS.compile(source.join('|'), RE2JS.CASE_INSENSITIVE).matcher(text);
  const ranges: Range[] = [];
  while (ranges.length < MAX_MATCHES && matcher.find()) {
    const range = new Range();
    range.setStart(...place(matcher.start()));
    range.setEnd(...place(matcher.end()));
    ranges.push(range);
  }
  return ranges;
}

/** Marks what the filter searches for, and scrolls to the first match. It looks again when `content` changes. */
export function Highlighted({ content, children }: { content: unknown; children: ComponentChildren }) {
  const element = useRef<HTMLDivElement>(null);
  const { searches } = filter.value;
  useEffect(() => {
    const wanted = searches.filter(({ negated }) => !negated);
    if (!wanted.length || !element.current) return;
    const ranges = rangesIn(element.current, wanted);
    CSS.highlights.set('search', new Highlight(...ranges));
    const [pane, first] = [element.current.closest('.detail-body'), ranges[0]?.getBoundingClientRect()];
    const view = pane?.getBoundingClientRect();
    if (first && view && first.bottom > view.bottom) pane?.scrollBy(0, first.top - view.top - view.height / 2);
    return () => void CSS.highlights.delete('search');
  }, [searches, content]);
  return <div ref={element}>{children}</div>;
}
