import type { MessageRecord } from '../protocol/monitor';
import type { BuildState } from './build-state';
import type { TabHistory } from './history';

const ENDED = '(resolved) ';

/** Whether a record is of a build error that has ended. */
export const isPastBuildError = ({ type, text }: MessageRecord): boolean => type === 'build' && text.startsWith(ENDED);

/** Logs a tab's build errors, once for each page, and marks their records when they end. */
export function recordBuildErrors(build: BuildState, history: TabHistory, recorded: (record: MessageRecord) => void) {
  const recordsOf = (text: string, since = 0) =>
    history.errors(since).filter((record) => record.type === 'build' && record.text === text);
  build.announced.on(({ text, at }) => {
    if (recordsOf(text, history.pageStart).length) return;
    const record = history.addMessage(
      { type: 'build', level: 'error', text, time: Date.now(), stack: at ? [at] : [] },
      true,
    );
    if (record) recorded(record);
  });
  build.ended.on(({ text }) => {
    for (const record of recordsOf(text)) history.updateMessage(record, { text: ENDED + text });
  });
}
