import { act, report, request } from '../ui/host';
import { openMenu, type MenuItem } from '../ui/menu';
import { isRevealed } from '../ui/reveal';
import { nameOf, t } from '../ui/text';
import { isGroup } from './groups';
import { clear, matching, present, query, unfoldAll, type Line } from './lines';

function copy(line: Line, selection: string): void {
  const reveal = isRevealed(line.id);
  if (selection) act('copy', { text: selection });
  else if (!line.kind) act('copyMessages', { ids: [line.id], reveal });
  else if (line.kind === 'result') act('copyValue', { handle: line.value.handle ?? 0, reveal });
  else act('copy', { text: line.kind === 'page' ? line.url : line.kind === 'input' ? line.code : line.text });
}

async function sourceItems(line: Line): Promise<MenuItem[]> {
  const [found] = line.kind || !line.hasStack ? [] : await request('searchTexts', { ids: [line.id] });
  const file = found?.source.replace(/(\?.*)?:\d+$/, '');
  if (!file) return [];
  const term = `source:${/[\s"]|^\//.test(file) ? JSON.stringify(file) : file}`;
  const add = (text: string) => () => (query.value = `${query.value} ${text}`.trim());
  return [
    { label: t('Show Only Messages from {0}', nameOf(file)), run: add(term) },
    { label: t('Hide Messages from {0}', nameOf(file)), run: add(`-${term}`) },
  ];
}

export function onMenu(line: Line, at: { x: number; y: number }): void {
  const selection = String(getSelection());
  const ids = () => matching.value.map(({ id }) => id);
  const groups = [
    { label: t('Expand All Groups'), run: () => unfoldAll(true) },
    { label: t('Collapse All Groups'), run: () => unfoldAll(false) },
  ];
  const open = (bySource: MenuItem[]) =>
    openMenu(
      [
        { label: t('Copy'), run: () => copy(line, selection) },
        { label: t('Copy All Messages'), run: () => act('copyMessages', { ids: ids(), reveal: isRevealed(-1) }) },
        ...bySource,
        ...(present.value.some(isGroup) ? groups : []),
        { label: t('Clear'), run: clear },
      ],
      at,
    );
  sourceItems(line).then(open, report);
}
