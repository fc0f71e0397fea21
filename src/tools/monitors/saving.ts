import fs from 'node:fs/promises';
import path from 'node:path';
import { ToolError } from '../../base/errors';
import { EXPORT_FORMATS, writeExport, type Chosen, type ExportFormat } from '../../monitors/export/export';
import { MONITORS, isObserved, type MonitorName } from '../../monitors/settings';
import type { ToolContext } from '../definition';
import { sizeText } from '../../monitors/lines';
import { historyFor, matchingRecords } from './listing';
import type { MonitorArguments } from './schemas';

const MAX_INLINE_SIZE = 1_000_000;
const FILE_SIGNATURES = {
  json: /"format": ?"web-debug-monitors"/,
  har: /"log"/,
  csv: /^"?id"?,"?time"?,"?monitor/,
  html: /<title>Web Debug report</,
};

function formatOf({ command, export_format, path: file = '' }: MonitorArguments): ExportFormat {
  const named = EXPORT_FORMATS.find((format) => file.toLowerCase().endsWith(`.${format}`));
  return command === 'snapshot' ? 'json' : (export_format ?? named ?? 'json');
}

/** `export` and `snapshot`. A snapshot is a JSON export that also marks the moment, so that what follows can be asked for. */
export async function save(args: MonitorArguments, context: ToolContext) {
  const { services, paths, signal } = context;
  const format = formatOf(args);
  const history = historyFor(context, args.tab_id);
  const name = `${args.command}-${new Date().toISOString().replace(/[:.]/g, '-')}.${format}`;
  const file = paths.writable(
    args.path ?? path.join(services.outputFolder, 'exports', name),
    [`.${format}`],
    FILE_SIGNATURES[format],
  );
  const matching = matchingRecords(history, args, context);
  if (!history) throw new ToolError('E_NO_TAB', 'Nothing is recorded yet: no page is open', 'Call navigate first.');
  await Promise.all([history.previewed(), services.monitors.monitor(history.tabId)?.observers.flush()]);

  const inUse = MONITORS.filter((monitor) => !isObserved(monitor) || history.size(monitor, context.caller) > 0);
  const names: readonly MonitorName[] = format === 'har' ? ['network'] : (args.monitors ?? inUse);
  const since = history.mark();
  const take = <T>(monitor: MonitorName, read: () => T[]) =>
    names.includes(monitor) ? read().slice(-(args.limit ?? Infinity)) : undefined;
  const chosen: Chosen = {
    url: history.url,
    console: take('console', matching.console),
    errors: take('errors', matching.errors),
    network: take('network', matching.network),
    observations: names.filter(isObserved).flatMap((monitor) => take(monitor, () => matching.observed(monitor)) ?? []),
    dropped: Object.fromEntries(names.map((monitor) => [monitor, history.dropped(monitor, context.caller)])),
  };
  await writeExport(services.monitors, chosen, format, file, signal);

  const countOf = (monitor: MonitorName) =>
    isObserved(monitor)
      ? chosen.observations.filter((seen) => seen.monitor === monitor).length
      : (chosen[monitor]?.length ?? 0);
  const { size } = await fs.stat(file);
  // A script that names no path wants the export itself.
  const isInline = context.json && args.path === undefined && size <= MAX_INLINE_SIZE;
  return {
    data: {
      path: file,
      format,
      bytes: size,
      counts: Object.fromEntries(names.map((monitor) => [monitor, countOf(monitor)])),
      since: args.command === 'snapshot' ? since : undefined,
    },
    content: isInline ? await fs.readFile(file, 'utf8') : undefined,
  };
}

export function renderSaved({ path: file, bytes, counts, since }: Awaited<ReturnType<typeof save>>['data']): string {
  const held = Object.entries(counts).map(([monitor, count]) => `${monitor} ${count}`);
  return `Saved ${file} (${sizeText(bytes)}: ${held.join(', ')}).${since === undefined ? '' : ` since=${since} gets what happens from now on.`}`;
}
