import { signal } from '@preact/signals';
import { Chip, Dropped, Empty, FilterBox, ListButtons, NoMatches, NoPage, Toggle } from '../ui/controls';
import { ExportButton } from '../ui/export';
import { onEvent } from '../ui/host';
import { RevealAllToggle, RevealedRecord } from '../ui/reveal';
import { TabPicker, tab, watchTab } from '../ui/tab-picker';
import { classes, t } from '../ui/text';
import { VirtualGrid } from '../ui/virtual-grid';
import { setDetails } from './content';
import { isGroup } from './groups';
import { LineView, resultPath } from './line';
import {
  chosenLevels,
  chosenSources,
  clear,
  counts,
  filter,
  followSearch,
  lines,
  matching,
  messages,
  onlyThisPage,
  present,
  query,
  setUnfolded,
  showsTimes,
  typed,
  type Line,
} from './lines';
import { onMenu } from './menu';
import { forgetOpened, isOpen, setOpen } from './opened';
import { Prompt, targets } from './prompt';

const selected = signal<number | undefined>(undefined);

function Toolbar() {
  const { error, warn, info, debug, page, server } = counts.value;
  return (
    <div class="toolbar">
      <ListButtons rows={messages} onClear={clear} />
      <TabPicker />
      <FilterBox
        query={query}
        problem={filter.value.problem}
        placeholder={t('Filter: text, "a phrase", -text, /pattern/, source:file')}
      />
      <div class="chips">
        <Chip chosen={chosenLevels} value="error" icon="error" label={t('Errors')} count={error} />
        <Chip chosen={chosenLevels} value="warn" icon="warning" label={t('Warnings')} count={warn} />
        <Chip chosen={chosenLevels} value="info" icon="info" label={t('Info')} count={info} />
        <Chip chosen={chosenLevels} value="debug" icon="bug" label={t('Verbose')} count={debug} />
      </div>
      {(server > 0 || chosenSources.value.length > 0) && (
        <div class="chips">
          <Chip chosen={chosenSources} value="page" icon="globe" label={t('Page')} count={page} />
          <Chip chosen={chosenSources} value="server" icon="server" label={t('Server')} count={server} />
        </div>
      )}
      <div class="chips">
        <Toggle state={onlyThisPage} icon="window" label={t('Only since the last page load')} />
        <Toggle state={showsTimes} icon="watch" label={t('Show times')} />
        <ExportButton list={messages} shown={matching} formats={['html', 'json', 'csv']} />
        <RevealAllToggle />
      </div>
    </div>
  );
}

function onKey({ key }: KeyboardEvent, line: Line): boolean {
  if (!['Enter', 'ArrowRight', 'ArrowLeft'].includes(key)) return false;
  const open = key === 'Enter' ? undefined : key === 'ArrowRight';
  const path = `${resultPath(line.id)}open/`;
  if (line.kind) setOpen(path, open ?? !isOpen(path));
  else (isGroup(line) ? setUnfolded : setDetails)(line, open);
  return true;
}

const rowClass = (line: Line) =>
  classes(
    'line',
    line.kind === 'failure' ? 'result' : (line.kind ?? line.level),
    (line.kind === 'failure' || (line.kind === 'result' && line.value.threw)) && 'error',
  );

function List() {
  if (!tab.value)
    return (
      <NoPage icon="debug-console" about={t('Messages and errors appear here, each with its line in your source.')} />
    );
  if (matching.value.length === 0 && typed.value.length === 0) {
    if (present.value.length === 0) return <Empty icon="debug-console" title={t('Nothing has been logged.')} />;
    return (
      <NoMatches
        hidden={present.value.length}
        onReset={() => ([query.value, chosenLevels.value, chosenSources.value] = ['', [], []])}
      />
    );
  }
  return (
    <VirtualGrid
      key={tab.value.id}
      label={t('Console')}
      rows={lines.value}
      selected={selected.value}
      onSelect={({ id }) => (selected.value = id)}
      {...{ onKey, onMenu, rowClass }}
    >
      {(line) => (
        <div role="gridcell">
          <RevealedRecord.Provider value={line.id}>
            <LineView line={line} />
          </RevealedRecord.Provider>
        </div>
      )}
    </VirtualGrid>
  );
}

export function startConsole() {
  watchTab((id) => {
    messages.reset(id);
    targets.value = [];
    forgetOpened();
  });
  onEvent('promptTargets', (all) => (targets.value = all));
  followSearch();
  messages.start();
  return () => (
    <>
      <Toolbar />
      <Dropped rows={messages} />
      <List />
      {tab.value?.closed === false && <Prompt />}
    </>
  );
}
