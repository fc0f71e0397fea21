import type { JSONPath } from 'jsonc-parser';
import { LineIndex } from '../sources/line-index';
import { isLocal } from '../sources/names';
import { SourceText } from '../sources/source-text';
import type { Workspace } from '../sources/workspace';
import type { SourceLine } from './reader';

const MAX_LENGTH = 1024 * 1024;
const PATH_PART = /\[("(?:[^"\\]|\\.)*"|\d+)\]|[^.[]+/g;

/** Gives the line of a path such as `items[1]["unit price"]`. */
export type JsonLines = (path: string) => SourceLine | undefined;

export const pathKeys = (path: string): JSONPath =>
  [...path.matchAll(PATH_PART)].map(([name, inBrackets]) =>
    inBrackets ? (JSON.parse(inBrackets) as string | number) : name,
  );

/** For a response that equals a JSON file of the workspace. */
export async function jsonLines(workspace: Workspace, url: string, body: string): Promise<JsonLines | undefined> {
  const found = body.length <= MAX_LENGTH ? await workspace.locate(url, new SourceText(body), isLocal(url)) : undefined;
  if (!found?.isCurrent) return undefined;
  const { findNodeAtLocation, parseTree } = await import('jsonc-parser');
  const text = found.text.lines.join('\n');
  const [tree, index] = [parseTree(text), new LineIndex(text)];
  return (path) => {
    const node = tree && findNodeAtLocation(tree, pathKeys(path));
    return node && { path: found.path, file: found.file, ...index.position(node.offset) };
  };
}
