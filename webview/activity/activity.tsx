import { computed, signal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { CallRow, TraceRow } from '../../src/protocol/panels';
import { Code } from '../ui/code';
import { Button, Empty, FilterBox, Icon, IconButton, ListButtons, NoMatches, Tabs, Toggle } from '../ui/controls';
import { parseFilter, rowTest } from '../ui/filter';
import { act, request, saved } from '../ui/host';
import { Rows } from '../ui/rows';
import { Detail, Fields, Section, Split } from '../ui/split';
import { Table, type Column, type TableLayout } from '../ui/table';
import { classes, clockText, countText, durationText, t } from '../ui/text';
import { useRequest } from '../ui/use-request';

const calls = new Rows<CallRow>(() => request('callRows', {}));
const trace = new Rows<TraceRow>(() => request('traceRows', {}));
const view = saved<'calls' | 'trace'>('view', 'calls');
const query = saved('query', '');
const layouts = {
  calls: saved<TableLayout>('calls', { widths: {} }),
  trace: saved<TableLayout>('trace', { widths: {} }),
};
const tracing = signal(false);
const selected = signal<number | undefined>(undefined);
const filter = computed(() => parseFilter(query.value));

function filtered<Row extends { id: number }>(rows: Rows<Row>, textOf: (row: Row) => string) {
  const passes = computed(() => rowTest(filter.value, textOf));
  return computed(() => rows.all.value.filter(passes.value));
}
const shownCalls = filtered(calls, (row) => `${row.tool} ${row.caller} ${row.arguments} ${row.outcome}`);
const shownTrace = filtered(trace, (row) => `${row.method} ${row.params}`);

const named = (icon: string, label: string, name: string) => (
  <span class="request-name">
    <Icon name={icon} label={label} />
    <span>{name}</span>
  </span>
);

/** How long a call has run so far. */
function Elapsed({ since }: { since: number }) {
  const [now, setNow] = useState(Date.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return <>{`${Math.max(0, Math.floor((now - since) / 1000))} s`}</>;
}

/** `{"selector":"#buy"}` as `selector: "#buy"`, which leaves a narrow cell more room for the values. */
const briefly = (json: string) =>
  json.startsWith('{')
    ? json
        .slice(1, json.endsWith('}') ? -1 : undefined)
        .replace(/(,?)"(\w+)":|"(?:[^"\\]|\\.)*"/g, (all, comma?: string, name?: string) =>
          name ? `${comma && ', '}${name}: ` : all,
        )
    : json;

function toolCell({ tool, failed, running }: CallRow) {
  if (running) return named('loading codicon-modifier-spin', t('Running'), tool);
  return named(failed ? 'error' : 'check', failed ? t('Failed') : t('Done'), tool);
}

const callColumns = (): Column<CallRow>[] => [
  {
    key: 'at',
    title: t('Started'),
    width: 70,
    needs: 700,
    sortBy: ({ time }) => time,
    cell: ({ time }) => clockText(time),
  },
  {
    key: 'tool',
    title: t('Tool'),
    width: 124,
    sortBy: ({ tool }) => tool,
    cell: toolCell,
  },
  {
    key: 'caller',
    title: t('Caller'),
    width: 74,
    needs: 440,
    sortBy: ({ caller }) => caller,
    cell: ({ caller }) => caller,
  },
  {
    key: 'arguments',
    title: t('Arguments'),
    width: 90,
    needs: 220,
    grows: true,
    cell: (row) => briefly(row.arguments),
  },
  {
    key: 'result',
    title: t('Result'),
    width: 110,
    needs: 620,
    grows: true,
    cell: ({ outcome, running }) => (running ? t('Running') : outcome),
  },
  {
    key: 'time',
    title: t('Time'),
    width: 66,
    needs: 300,
    numeric: true,
    sortBy: (row) => row.durationMs,
    cell: (row) => (row.running ? <Elapsed since={row.time} /> : durationText(row.durationMs)),
  },
  {
    key: 'tokens',
    title: t('Tokens'),
    width: 62,
    needs: 520,
    numeric: true,
    sortBy: ({ tokens }) => tokens,
    cell: ({ tokens, running }) => (running ? '' : countText(tokens)),
  },
];

const traceColumns = (): Column<TraceRow>[] => [
  { key: 'at', title: t('Started'), width: 96, needs: 480, cell: ({ time }) => clockText(time, true) },
  {
    key: 'method',
    title: t('Method'),
    width: 240,
    sortBy: ({ method }) => method,
    cell: ({ method, direction }) =>
      direction === 'command' ? named('arrow-up', t('Sent'), method) : named('arrow-down', t('Received'), method),
  },
  { key: 'arguments', title: t('Arguments'), width: 100, needs: 360, grows: true, cell: ({ params }) => params },
];

const close = () => (selected.value = undefined);

function CallView({ row: { id, tool, caller, tabId, durationMs, tokens } }: { row: CallRow }) {
  const { value: call, error } = useRequest(() => request('callDetail', { id }), id);
  const bar = [
    <strong class="detail-title">{tool}</strong>,
    <IconButton icon="copy" label={t('Copy')} onClick={() => act('copy', { text: call?.result ?? '' })} />,
  ];
  const facts = [
    caller,
    tabId && t('Tab {0}', tabId),
    durationText(durationMs),
    t('about {0} tokens', countText(tokens)),
  ];
  return (
    <Detail bar={bar} onClose={close}>
      <p class="note">{error ?? facts.filter(Boolean).join(' · ')}</p>
      <Section title={t('Arguments')}>{call && <Code text={call.arguments} />}</Section>
      <Section title={t('Result')}>{call && <Code text={call.result} />}</Section>
    </Detail>
  );
}

function RunningView({ row }: { row: CallRow }) {
  return (
    <Detail bar={<strong class="detail-title">{row.tool}</strong>} onClose={close}>
      <p class="note">
        {`${row.caller} · ${t('Running')} · `}
        <Elapsed since={row.time} />
      </p>
      <Code text={row.arguments} />
    </Detail>
  );
}

function TraceView({ row: { method, time, params } }: { row: TraceRow }) {
  return (
    <Detail bar={<strong class="detail-title">{method}</strong>} onClose={close}>
      <Fields fields={[[t('Started'), clockText(time, true)]]} />
      <Code text={params} cut />
    </Detail>
  );
}

interface ListProps<Row> {
  total: number;
  rows: readonly Row[];
  columns: Column<Row>[];
  detail(row: Row): ComponentChildren;
}

function List<Row extends { id: number; failed?: boolean }>({ total, rows, columns, detail }: ListProps<Row>) {
  if (rows.length === 0) return <NoMatches hidden={total} onReset={() => (query.value = '')} />;
  const row = rows.find(({ id }) => id === selected.value);
  const table = { label: t('Activity'), layout: layouts[view.value], selected: selected.value, rows, columns };
  const rowClass = ({ failed }: Row) => classes(failed && 'error');
  return (
    <Split
      list={(width) => <Table {...table} {...{ width, rowClass }} onSelect={({ id }) => (selected.value = id)} />}
      detail={row && detail(row)}
    />
  );
}

function Calls() {
  const [rows, total] = [shownCalls.value, calls.all.value.length];
  if (total === 0) {
    return (
      <Empty icon="history" title={t('No tool has been called.')}>
        <p>{t('Each call by Copilot, another agent or you appears here, with what it returned.')}</p>
      </Empty>
    );
  }
  const running = rows.filter((row) => row.running).length;
  return (
    <>
      <List
        {...{ rows, total }}
        columns={callColumns()}
        detail={(row) => (row.running ? <RunningView row={row} /> : <CallView row={row} />)}
      />
      <div class="summary">
        <span>{t('Calls: {0}', countText(rows.length))}</span>
        {running > 0 && <span>{t('Running: {0}', running)}</span>}
        <span>{t('about {0} tokens', countText(rows.reduce((sum, row) => sum + row.tokens, 0)))}</span>
      </div>
    </>
  );
}

function Trace() {
  const total = trace.all.value.length;
  if (total > 0)
    return (
      <List rows={shownTrace.value} total={total} columns={traceColumns()} detail={(row) => <TraceView row={row} />} />
    );
  return (
    <Empty icon="record" title={tracing.value ? t('Waiting for the browser.') : t('The trace is off.')}>
      <p>{t('It lists each DevTools protocol command and event, with secrets masked.')}</p>
      {!tracing.value && <Button primary label={t('Start the Trace')} onClick={() => (tracing.value = true)} />}
    </Empty>
  );
}

function Activity() {
  const isTrace = view.value === 'trace';
  const names: ['calls' | 'trace', string][] = [
    ['calls', t('Tool Calls')],
    ['trace', t('CDP Trace')],
  ];
  return (
    <>
      <div class="toolbar">
        <ListButtons rows={isTrace ? trace : calls} />
        <Tabs
          names={names}
          current={view.value}
          onChange={(name) => ([view.value, selected.value] = [name, undefined])}
        />
        <FilterBox query={query} problem={filter.value.problem} />
        {(isTrace || tracing.value) && <Toggle state={tracing} icon="record" label={t('Record the trace')} />}
      </div>
      {isTrace ? <Trace /> : <Calls />}
    </>
  );
}

export function startActivity() {
  tracing.subscribe((on) => act('trace', { on }));
  calls.start();
  trace.start();
  return Activity;
}
