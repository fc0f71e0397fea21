import type { PageStatus } from '../../protocol/content-script';
import { MAX_DEPTH, shallowParts } from './depth';
import { childrenOf, isDrawn } from './tree';

function showsSomething(node: Node, depth = 0): boolean {
  if (node instanceof Text) return node.data.trim() !== '';
  if (!(node instanceof Element) || !isDrawn(node) || node.localName === 'noscript') return false;
  if (
    (depth < MAX_DEPTH ? childrenOf(node) : shallowParts(node)).some((child) => showsSomething(child, depth + 1)) ||
    node.matches('img, svg, canvas, video, iframe, frame, embed, object, input, select, textarea, button')
  )
    return true;
  // It may be drawn by a style or a closed shadow root.
  return !node.firstElementChild && node.localName !== 'body' && node.getBoundingClientRect().height > 0;
}

export function status(): PageStatus {
  const [timing] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  const blank = document.body !== null && !showsSomething(document.body);
  return { title: document.title, blank, httpStatus: timing?.responseStatus || undefined };
}
