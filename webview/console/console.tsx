import { signal } from '@preact/signals';
import { Chip, Dropped, Empty, FilterBox, ListButtons, NoMatches, NoPage, Toggle } from '../ui/controls';
import { ExportButton } from '../ui/export';
import { TabPicker, tab, watchTab } from '../ui/tab-picker';
import { classes, t } from '../ui/text';
import { VirtualGrid } from '../ui/virtual-grid';
import { LineView, setExpanded } from './line';
import {
  chosenLevels,
  chosenSources,
  clear,
  counts,
  filter,
  lines,
  matching,
  messages,
  onlyThisPage,
  present,
  query,
  showsTimes,
  typed,
  type Line,
} from './lines';
import { Prompt } from './prompt';

const selected = signal<number | undefined>(undefined);

function Toolbar() {
  const { error, warn, info, debug, page, server } = counts.value;
  return (
    <div class="toolbar">
      <ListButtons rows={messages} onClear={clear} />
      <TabPicker />
      <FilterBox query={query} problem={filter.value.problem} />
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
      </div>
    </div>
  );
}

function onKey({ key }: KeyboardEvent, line: Line): boolean {
  if (line.kind || !['Enter', 'ArrowRight', 'ArrowLeft'].includes(key)) return false;
  setExpanded(line.id, key === 'Enter' ? undefined : key === 'ArrowRight');
  return true;
}

const rowClass = (line: Line) =>
  classes('line', line.kind ?? line.level, line.kind === 'result' && line.threw && 'error');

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
      {...{ onKey, rowClass }}
    >
      {(line) => (
        <div role="gridcell">
          <LineView line={line} />
        </div>
      )}
    </VirtualGrid>
  );
}

export function startConsole() {
  watchTab(() => {
    messages.reset();
    typed.value = [];
  });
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
