import { clip } from '../../base/text';
import type { MessageRecord } from '../../protocol/monitor';
import type { MessageRow } from '../../protocol/panels';
import { questionAboutMessage } from '../host/questions';
import type { PanelBackend } from './context';
import { RecordList } from './records';

const MAX_ROW_LENGTH = 600;

export const consoleBackend: PanelBackend = (context) => {
  const { runtime, values, focus } = context.host;
  const { secrets, monitors } = runtime;
  const messages = new RecordList<MessageRecord, MessageRow>(context, {
    monitor: 'console',
    list: (history) => history.messages(),
    bytes: ({ text }) => 2 * text.length,
    row: ({ id, time, level, text, count, context, depth, stack }) => ({
      id,
      time,
      level,
      text: clip(secrets.maskText(text), MAX_ROW_LENGTH),
      count,
      context,
      depth,
      hasStack: stack.length > 0,
      hasMore: text.length > MAX_ROW_LENGTH || values.has(id),
    }),
    question: questionAboutMessage,
  });

  return {
    ...messages.handlers(),
    messageRows: () => messages.next(),
    messageDetail: async ({ id }) => ({
      text: secrets.maskText(messages.get(id).text),
      values: await values.ofMessage(id),
    }),
    properties: ({ handle }) => values.properties(handle),
    async evaluate({ code }) {
      const tab = focus.requireTab(messages.tabId);
      const mark = () => monitors.history(tab.id)?.mark() ?? 0;
      // What the code logs must not be counted into an earlier line.
      mark();
      return { ...(await values.evaluate(tab, code)), after: mark() };
    },
  };
};
