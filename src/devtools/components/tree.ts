import { ignoreScriptError } from '../../cdp/injected';
import type { PageDocument } from '../../page/document';
import type { Operation } from '../../page/operation';
import type { Framework, TreeNode } from '../../protocol/components';
import type { Workspace } from '../../sources/workspace';
import { Places, type Place } from './places';
import { ComponentReader } from './reader';

export interface ComponentNode extends Partial<Omit<Place, 'definition'>> {
  name: string;
  framework: Framework;
  count: number;
  children: ComponentNode[];
}

async function placed(nodes: TreeNode[], places: Places): Promise<ComponentNode[]> {
  const place = async (node: TreeNode): Promise<ComponentNode[]> => {
    const { name, framework, count, stack } = node;
    const [defined, children] = await Promise.all([places.ofDefinition(node), placed(node.children, places)]);
    const source = defined?.source ?? (stack ? await places.ofStack(stack) : undefined);
    return source ? [{ name, framework, count, source, file_only: defined?.file_only, children }] : children;
  };
  return (await Promise.all(nodes.map(place))).flat();
}

/** The user's components in a document. */
export async function componentTree(op: Operation, doc: PageDocument, workspace: Workspace): Promise<ComponentNode[]> {
  const reading = ComponentReader.use(op, doc, async (reader) =>
    placed(await reader.read('components.tree', []), new Places(reader, workspace)),
  );
  return (await reading.catch(ignoreScriptError)) ?? [];
}
