import { Disposables } from '../base/events';
import { head, lines } from '../base/text';
import { withoutCauses } from '../monitors/error-details';
import { causeLines } from '../monitors/lines';
import { displayBytes } from '../monitors/runs';
import { MAX_SHOWN_LENGTH, type RichText } from '../protocol/console';
import type { MessageRecord } from '../protocol/monitor';
import type { MessageRow } from '../protocol/panels';
import { positionOf } from '../sources/stack';
import { SourceNames, sourceName } from './console-search';
import { maskedTable, shownText } from './console-text';
import { explained, valueHandlers } from './console-values';
import type { PanelBackend } from './context';
import { exportHandler } from './export';
import { questionAboutMessage } from './questions';
import { RecordList } from './records';
import { localsOf, serverRow } from './server-entries';
import { t } from './text';
import { throttled } from './throttle';

const MAX_ROW_LENGTH = 600;
const MAX_SEARCH_BATCH_MS = 8;

export const consoleBackend: PanelBackend = (context) => {
  const { runtime, values, focus, host } = context;
  const { secrets, monitors, servers } = runtime;
  const sources = new SourceNames(monitors);
  const watches = new Disposables();
  context.owned.add(watches);

  const textOf = ({ id, text, display }: MessageRecord): RichText =>
    values.logged.wholeText(id) ?? { text, spans: display?.spans };

  function row(record: MessageRecord): MessageRow {
    const { id, time, level, count, context, depth, stack, causes, display } = record;
    const { text, spans, remaining } = shownText(textOf(record), secrets, MAX_ROW_LENGTH);
    return {
      ...{ id, time, level, count, context, depth, text, spans, remaining },
      parent: display?.parent,
      call: display?.call,
      has: display?.table ? 'table' : causes && 'causes',
      hasStack: stack.length > 0,
      hasMore: remaining !== undefined || causes !== undefined || values.logged.has(id),
    };
  }

  const messages = new RecordList<MessageRecord, MessageRow>(context, {
    monitor: 'console',
    list: (history, revision) => history.timeline(revision),
    bytes: ({ text, display }) => 2 * text.length + displayBytes(display),
    row,
    serverRow: (record) => serverRow(record, secrets, MAX_ROW_LENGTH),
    question: questionAboutMessage,
  });
  const wholeText = (id: number) => {
    const record = messages.find(id);
    return record ? textOf(record).text : (messages.ofServer(id)?.text ?? '');
  };

  /** An error is copied with its stack and its causes. */
  async function report(id: number): Promise<string> {
    const record = messages.find(id);
    const hasStack = (record ?? messages.ofServer(id))?.level === 'error' || record?.display?.call === 'trace';
    const [frames, causes] = await Promise.all([hasStack ? messages.stack(id) : [], record && monitors.causes(record)]);
    return lines(
      causes ? withoutCauses(wholeText(id)) : wholeText(id),
      ...frames.map((frame) => `    at ${frame.name ? `${frame.name} (${positionOf(frame)})` : positionOf(frame)}`),
      ...causeLines(causes),
    );
  }

  function watchTargets(): void {
    watches.dispose();
    const tab = focus.openTab(messages.tabId ?? -1);
    let posted = '';
    const post = () => {
      const all = tab && tab.id === messages.tabId ? values.promptOf(tab).targets() : undefined;
      const targets = all?.map(({ id, label, depth }) => ({ id, label: secrets.maskText(label), depth }));
      if (targets && posted !== (posted = JSON.stringify(targets))) context.post('promptTargets', targets);
    };
    if (tab) watches.add(values.promptOf(tab).changed.on(throttled(200, post)));
    post();
  }

  return {
    ...messages.handlers(),
    ...exportHandler(context, { monitor: 'console', list: messages }),
    ...valueHandlers(context, () => messages.tabId),
    watch({ tabId }) {
      messages.watch(tabId);
      watchTargets();
    },
    messageRows: () => messages.next(),
    endRepeats() {
      monitors.history(messages.tabId)?.mark();
      servers.log.mark();
    },
    messageContent({ id, length, reveal }) {
      const masker = secrets.unless(reveal);
      const ofServer = messages.ofServer(id);
      if (ofServer) return shownText(ofServer, masker, length);
      const record = messages.get(id);
      const { text, spans } = textOf(record);
      return {
        ...shownText({ text: record.causes ? withoutCauses(text) : text, spans }, masker, length),
        causes: record.causes?.map(({ label, depth, text }) => ({ label, depth, text: masker.maskText(text) })),
        table: record.display?.table && maskedTable(record.display.table, masker),
      };
    },
    async messageValues({ id, reveal }) {
      const ofServer = messages.ofServer(id);
      if (ofServer) return localsOf(ofServer, secrets);
      const view = messages.get(id).display?.call === 'dir' ? ('properties' as const) : undefined;
      const objects = await values.logged.read(id).catch(explained);
      return values.tree.describe(
        objects.map((one) => ({ ...one, view: one.value.subtype === 'node' ? view : undefined })),
        secrets.unless(reveal),
      );
    },
    searchTexts({ ids }) {
      const deadline = performance.now() + MAX_SEARCH_BATCH_MS;
      const found = [];
      for (const id of ids) {
        const [record, text] = [messages.find(id), wholeText(id)];
        const whole =
          text.length > MAX_ROW_LENGTH / 2 ? shownText({ text }, secrets, MAX_SHOWN_LENGTH).text : undefined;
        const source = record ? sources.of(record) : Promise.resolve(sourceName(messages.ofServer(id)?.frames ?? []));
        found.push(source.then((name) => ({ id, source: secrets.maskText(name), whole })));
        if (performance.now() > deadline) break;
      }
      return Promise.all(found);
    },
    async copyMessages({ ids, reveal }) {
      const [only] = ids;
      const texts = only !== undefined && ids.length === 1 ? [await report(only)] : ids.map(wholeText);
      await host.copy(texts.map((text) => secrets.unless(reveal).maskText(text)).join('\n'));
    },
    async whyMessage({ id }) {
      const message = messages.get(id);
      const frame = (await monitors.resolve(message)).find(({ file, library }) => file && !library);
      if (!frame) throw new Error(t('This message comes from no line of your source.'));
      const question = {
        location: `${frame.file}:${frame.line}`,
        value: head(message.text, MAX_ROW_LENGTH) || undefined,
      };
      await host.why(focus.requireTab(messages.tabId), question);
    },
    whyValue: ({ value }) => host.why(focus.requireTab(messages.tabId), { value }),
  };
};
