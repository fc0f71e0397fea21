import type Axe from 'axe-core';
import type { Violation } from '../../protocol/devtools';
import { labelOf, squash } from '../content-script/visibility';

const MAX_ELEMENTS = 5;
// These rules apply only to a whole page.
const PAGE_RULES = ['region', 'landmark-one-main', 'page-has-heading-one', 'bypass', 'document-title', 'html-has-lang'];

const world = globalThis as { axe?: typeof Axe };

export const hasAxe = (): boolean => typeof world.axe?.run === 'function';

export function useAxe(module: { default: typeof Axe }): void {
  world.axe = module.default;
}

export async function audit(
  root?: Element,
): Promise<{ violations: Violation<Element>[]; passed: number; unsure: number }> {
  if (!world.axe) throw new Error('axe-core is not loaded');
  const off = root || window !== top ? PAGE_RULES : [];
  const { violations, passes, incomplete } = await world.axe.run(root ?? document, {
    // Each frame is audited by itself, and nothing is fetched.
    iframes: false,
    preload: false,
    elementRef: true,
    selectors: false,
    resultTypes: ['violations'],
    rules: Object.fromEntries([...off, 'frame-tested'].map((rule) => [rule, { enabled: false }])),
  });
  const describe = ({ element, any, all, none }: Axe.NodeResult) => {
    const problem = squash(
      [...all, ...none, ...any.slice(0, any.length > 1 ? 0 : 1)].map(({ message }) => message).join('; '),
    );
    return element ? { node: element, label: labelOf(element), problem: problem.slice(0, 240) } : [];
  };
  return {
    violations: violations.map(({ id, impact, help, nodes }) => ({
      rule: id,
      impact: impact ?? 'minor',
      help,
      count: nodes.length,
      elements: nodes.slice(0, MAX_ELEMENTS).flatMap(describe),
    })),
    passed: passes.length,
    unsure: incomplete.length,
  };
}
