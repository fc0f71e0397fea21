// What is open in the list. It is kept here because a row that scrolls out of view loses its components.
import { signal } from '@preact/signals';
import { MAX_SHOWN_LENGTH, type ValueNode } from '../../src/protocol/console';
import { useRequest } from '../ui/use-request';

const MAX_KEPT_ANSWERS = 2000;
const FIRST_STEP = 20_000;

/** By path: a row's id, then the names that lead to a value, each followed by a slash. */
const opened = signal<ReadonlyMap<string, boolean>>(new Map());
const lengths = signal<ReadonlyMap<string, number>>(new Map());
/** Apart from the other answers, which may be asked for again: a getter runs only on a click. */
const getterResults = signal<ReadonlyMap<string, ValueNode>>(new Map());
const answers = new Map<string, unknown>();

export const isOpen = (path: string, atFirst = false) => opened.value.get(path) ?? atFirst;

/** Closing forgets what was read, so that a value opens again as it is then. */
export function setOpen(path: string, open: boolean): void {
  if (!open) for (const key of answers.keys()) if (key.startsWith(path)) answers.delete(key);
  const kept = <T>(map: ReadonlyMap<string, T>) => new Map([...map].filter(([key]) => open || !key.startsWith(path)));
  [opened.value, getterResults.value] = [kept(opened.value).set(path, open), kept(getterResults.value)];
}

export function setAllOpen(paths: string[], open: boolean): void {
  opened.value = new Map([...opened.value, ...paths.map((path) => [path, open] as const)]);
}

export const getterResult = (path: string) => getterResults.value.get(path);

export function keepGetterResult(path: string, value: ValueNode): void {
  getterResults.value = new Map(getterResults.value).set(path, value);
}

/** How much of a long text was asked for. */
export const lengthOf = (path: string) => lengths.value.get(path);

export function showMore(path: string, shown: number): void {
  lengths.value = new Map(lengths.value).set(path, Math.min(MAX_SHOWN_LENGTH, Math.max(FIRST_STEP, 5 * shown)));
}

export function forgetOpened(): void {
  [opened.value, lengths.value, getterResults.value] = [new Map(), new Map(), new Map()];
  answers.clear();
}

/** As `useRequest`, with the answer kept for a row that returns into view. Without `ask`, there is none. */
export function useAnswer<T>(path: string, version: unknown, ask: false | (() => Promise<T>)) {
  const key = `${path} ${String(version)}`;
  async function load(): Promise<T | undefined> {
    if (!ask) return undefined;
    const answer = answers.has(key) ? (answers.get(key) as T) : await ask();
    if (answers.size > MAX_KEPT_ANSWERS) answers.clear();
    answers.set(key, answer);
    return answer;
  }
  const latest = useRequest(load, path, ask && key);
  if (!ask) return {};
  return answers.has(key) ? { value: answers.get(key) as T } : latest;
}
