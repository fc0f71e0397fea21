import { ignore } from '../base/errors';
import type { Workspace, WorkspaceFile } from '../sources/workspace';

/** Reads the workspace's translation files. */

const MESSAGE_FILE = /(^|\/)(locales?|i18n|l10n|intl|langs?|languages|messages|translations?)\/.*\.(json|ya?ml)$/i;
const MAX_FILES = 1000;
/** For one file, and for all that one answer parses. */
const MAX_SIZE = 1024 * 1024;

export interface Message {
  file: WorkspaceFile;
  /** Its keys and indexes, joined by dots. */
  key: string;
  text: string;
  line: number;
  lastLine: number;
}

async function jsonMessages(file: WorkspaceFile): Promise<Message[]> {
  const { visit } = await import('jsonc-parser');
  const messages: Message[] = [];
  visit(file.text.lines.join('\n'), {
    onLiteralValue(text: unknown, _offset, _length, line, _column, path) {
      if (typeof text === 'string')
        messages.push({ file, key: path().join('.'), text, line: line + 1, lastLine: line + 1 });
    },
  });
  return messages;
}

async function yamlMessages(file: WorkspaceFile): Promise<Message[]> {
  const { LineCounter, isMap, isScalar, isSeq, parseDocument } = await import('yaml');
  const lineCounter = new LineCounter();
  const lineAt = (offset: number) => lineCounter.linePos(offset).line;
  const walk = (node: unknown, keys: string[]): Message[] => {
    if (isMap(node)) return node.items.flatMap(({ key, value }) => walk(value, [...keys, String(key)]));
    if (isSeq(node)) return node.items.flatMap((item, index) => walk(item, [...keys, String(index)]));
    if (!isScalar(node) || !node.range || typeof node.value !== 'string') return [];
    // A block's text starts on the line after its key.
    const line = lineAt(node.range[0]) + (node.type?.startsWith('BLOCK') ? 1 : 0);
    return [{ file, key: keys.join('.'), text: node.value, line, lastLine: lineAt(node.range[1] - 1) }];
  };
  return walk(parseDocument(file.text.lines.join('\n'), { lineCounter, uniqueKeys: false }).contents, []);
}

export const messageFiles = async (workspace: Workspace) =>
  (await workspace.matching(MESSAGE_FILE)).slice(0, MAX_FILES);

/** Parsing every language would take long, so the files that `rank` puts highest come first. It gives 0 to skip one. */
export async function messagesIn(
  workspace: Workspace,
  names: string[],
  rank: (content: string) => number,
): Promise<Message[]> {
  const ranked: { name: string; size: number; score: number }[] = [];
  for (const name of names) {
    const content = await workspace.read(name, MAX_SIZE);
    const score = content && rank(content);
    if (score) ranked.push({ name, size: content.length, score });
  }
  let left = MAX_SIZE;
  const chosen = ranked.sort((a, b) => b.score - a.score).filter(({ size }) => (left -= size) >= 0);
  const read = chosen.map(async ({ name }) => {
    const file = await workspace.at(name);
    return (file && (await (/\.json$/i.test(name) ? jsonMessages : yamlMessages)(file).catch(ignore))) ?? [];
  });
  return (await Promise.all(read)).flat();
}
