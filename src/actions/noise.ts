import { SVELTE_WRITE, isChatter, isSequel } from '../monitors/framework-text';
import type { MessageRecord } from '../protocol/monitor';
import { isLibrary } from '../sources/names';

/** Leaves out an error that only repeats another, as when a framework logs an exception and throws it again. */
export function withoutDuplicates(errors: MessageRecord[]): MessageRecord[] {
  const placeKey = ({ stack: [top] }: MessageRecord) => top && `${top.url}:${top.line}:${top.column}`;
  const thrown = new Map(errors.filter(({ type }) => type !== 'console').map((error) => [placeKey(error), error]));
  const builds = errors.flatMap(({ type, text }) =>
    type === 'build' ? ((/Error\b.{10,60}/.exec(text) ?? /.{20,60}/.exec(text))?.[0] ?? []) : [],
  );
  return errors.filter((error, index) => {
    if (index > 0 && isSequel(error)) return false;
    if (error.text === SVELTE_WRITE && errors.some((other) => other !== error && other.stack === error.stack))
      return false;
    if (error.type !== 'build' && builds.some((line) => error.text.includes(line))) return false;
    const twin = error.type === 'console' && error.stack.length > 0 && thrown.get(placeKey(error));
    return !twin || !error.text.includes(twin.text.replace(/^Uncaught (\(in promise\) )?/, ''));
  });
}

/** The console entries below errors that are worth a report's room, warnings first. */
export function tellingLogs(messages: MessageRecord[], errors: MessageRecord[]): MessageRecord[] {
  // A sequel may name the component, which helps only with an error that a library threw.
  const isPlaced = errors.some(({ stack: [top] }) => top && !isLibrary(top.url));
  const isNeedless = (log: MessageRecord) =>
    isSequel(log) && (isPlaced || (errors.length > 0 && !/\nin |<\w/.test(log.text)));
  return messages
    .filter((one) => one.level !== 'error' && one.level !== 'debug' && !isChatter(one) && !isNeedless(one))
    .sort((a, b) => Number(b.level === 'warn') - Number(a.level === 'warn'));
}
