import { clip, head, lines } from '../base/text';
import { MAX_PROPERTIES } from '../devtools/page-values';
import { withoutCauses } from '../monitors/error-details';
import { causeLines } from '../monitors/lines';
import type { MessageRecord } from '../protocol/monitor';
import type { MessageRow } from '../protocol/panels';
import { questionAboutMessage } from './questions';
import type { PanelBackend } from './context';
import { exportHandler } from './export';
import { RecordList } from './records';
import { localsOf, serverRow } from './server-entries';
import { t } from './text';

const MAX_ROW_LENGTH = 600;

export const consoleBackend: PanelBackend = (context) => {
  const { runtime, values, focus, host } = context;
  const { secrets, monitors, servers } = runtime;
  const messages = new RecordList<MessageRecord, MessageRow>(context, {
    monitor: 'console',
    list: (history, revision) => history.timeline(revision),
    bytes: ({ text }) => 2 * text.length,
    row: ({ id, time, level, text, count, context, depth, stack, causes }) => ({
      id,
      time,
      level,
      text: clip(secrets.maskText(text), MAX_ROW_LENGTH),
      count,
      context,
      depth,
      hasStack: stack.length > 0,
      hasMore: text.length > MAX_ROW_LENGTH || causes !== undefined || values.has(id),
    }),
    serverRow: (record) => serverRow(record, secrets, MAX_ROW_LENGTH),
    question: questionAboutMessage,
  });

  return {
    ...messages.handlers(),
    ...exportHandler(context, { monitor: 'console', list: messages }),
    messageRows: () => messages.next(),
    endRepeats() {
      monitors.history(messages.tabId)?.mark();
      servers.log.mark();
    },
    async messageDetail({ id }) {
      const ofServer = messages.ofServer(id);
      const { text } = ofServer ?? messages.get(id);
      const causes = ofServer ? undefined : await monitors.causes(messages.get(id));
      return {
        text: secrets.maskText(causes ? lines(withoutCauses(text), ...causeLines(causes)) : text),
        values: ofServer ? localsOf(ofServer, secrets) : await values.ofMessage(id),
      };
    },
    async properties({ handle }) {
      const nodes = await values.properties(handle);
      if (!nodes) throw new Error(t('The page no longer holds this value.'));
      const note = t('Only the first {0} are shown.', MAX_PROPERTIES);
      return nodes.map((node) => (node.type === 'note' ? { ...node, text: note } : node));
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
    async evaluate({ code }) {
      const tab = focus.requireTab(messages.tabId);
      if (tab.dialog) throw new Error(t('A dialog blocks the page. Answer it in Live View.'));
      const mark = () => monitors.history(tab.id)?.mark() ?? 0;
      // Marking first keeps what the code logs from being grouped as a repeat of an earlier message.
      mark();
      return { ...(await values.evaluate(tab, code)), after: mark() };
    },
  };
};
