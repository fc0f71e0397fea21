import type { TreeNode } from '../../protocol/components';
import { topNodes, type Mounted } from './adapter';
import { ADAPTERS, describe } from './owners';

export const MAX_ROOT_SEARCH = 3000;

/** The user's components, with the libraries' left out from between them. */
export function tree(): TreeNode[] {
  const top: TreeNode[] = [];
  const nodes = topNodes(MAX_ROOT_SEARCH);
  const types = new Map<TreeNode, unknown>();
  for (const adapter of ADAPTERS) {
    const lists = new Map<Mounted | undefined, TreeNode[]>();
    for (const one of adapter.mounted(nodes)) {
      const siblings = lists.get(one.parent) ?? top;
      const type = one.instance.code ?? one.instance.name;
      let node = siblings.find((other) => types.get(other) === type);
      const described = node ? undefined : describe(one.instance);
      if (described) {
        node = { ...described, framework: adapter.framework, count: 0, children: [], stack: one.instance.stack?.() };
        types.set(node, type);
        siblings.push(node);
      }
      if (node) node.count++;
      lists.set(one, node?.children ?? siblings);
    }
  }
  return top;
}
