import { ToolError } from '../../base/errors';
import { clip, plural } from '../../base/text';
import type { Emulated } from '../../devtools/emulation';
import { appliesTo, cookiesOf, type Cookie } from '../../devtools/storage/cookies';
import type { Monitors } from '../../monitors/monitors';
import { readFrames } from '../../page/document';
import type { Operation } from '../../page/operation';
import { callInDocument } from '../../page/scripts';
import {
  MAX_DATABASE_MB,
  MAX_STORE_ROWS,
  type DocumentJournal,
  type RecordedDialog,
  type TimedInput,
} from '../../protocol/journal';
import type { RequestRecord } from '../../protocol/monitor';
import { framePath } from '../steps';
import type { JournalCall } from './journal';

/** `frame` is the path of a frame's address, for input that was not in the page itself. */
export type PersonInput = TimedInput & { frame?: string };

/** An agent's call, or one gesture of a person. */
export type PastStep = { start: number; end: number } & ({ call: JournalCall } | { inputs: PersonInput[] });

/** All that is known of a tab's document, from its load until now. */
export interface Past extends Pick<DocumentJournal, 'start' | 'databases' | 'browser'> {
  cookies: Cookie[];
  emulated: Emulated;
  steps: PastStep[];
  dialogs: RecordedDialog[];
  requests: RequestRecord[];
  /** What is not known, and may make a repetition differ. */
  unknown: string[];
}

/** A longer pause ends a person's gesture. */
export const GESTURE_GAP_MS = 500;

export const isPress = (input: TimedInput) => input.kind === 'mouse' && input.type === 'mousePressed';

/** Whether a step did more than move the pointer, scroll, wait or read. */
export function isAction(step: PastStep): boolean {
  if ('call' in step) return !step.call.passive;
  return step.inputs.some((input) => isPress(input) || !['mouse', 'scroll', 'resize'].includes(input.kind));
}

function stepsOf(calls: JournalCall[], inputs: PersonInput[]): PastStep[] {
  // An agent's input looks the same to the page.
  const own = inputs.filter(({ time }) => !calls.some(({ start, end }) => start < end && time >= start && time <= end));
  const events = [...calls.map((call) => ({ time: call.start, call })), ...own].sort((a, b) => a.time - b.time);
  const steps: PastStep[] = [];
  let isHeld = false;
  for (const event of events) {
    const { time } = event;
    const last = steps.at(-1);
    if ('call' in event) steps.push({ start: time, end: event.call.end, call: event.call });
    else if (last && 'inputs' in last && (isHeld || (time - last.end < GESTURE_GAP_MS && !isPress(event)))) {
      last.inputs.push(event);
      last.end = time;
    } else steps.push({ start: time, end: time, inputs: [event] });
    if ('kind' in event && event.kind === 'mouse') isHeld = event.buttons > 0;
  }
  return steps;
}

/**
 * The document read its cookies before any script ran, but without their attributes and without those that are HttpOnly.
 * The engine has those from a moment later. Cookies for other addresses are taken as they are now.
 */
function cookiesAt({ url, cookie }: Past['start'], atLoad: Cookie[], now: Cookie[]): Cookie[] {
  const visible = new Map(cookie.split('; ').map((pair) => [pair.split('=', 1)[0], pair.slice(pair.indexOf('=') + 1)]));
  const isPages = (one: Cookie) => appliesTo(one, url) && new URL(url).pathname.startsWith(one.path);
  const earlier = atLoad.flatMap((one) => {
    const value = one.httpOnly ? one.value : visible.get(one.name);
    return value === undefined ? [] : { ...one, value };
  });
  return [...now.filter((one) => !isPages(one)), ...earlier];
}

export async function readPast(op: Operation, monitors: Monitors): Promise<Past> {
  const { tab } = op;
  if (!tab.state.journal.isOn)
    throw new ToolError(
      'E_NOT_FOUND',
      'Nothing is recorded, and no steps are kept while the devtools toolset is off',
      'Start a recording, or turn the toolset on. Then reload, and bring the problem back.',
    );
  const page = tab.state.journal.current;
  const frames = await readFrames(op, async (doc) => ({
    frame: doc.frame,
    journal: await callInDocument(op, doc, 'repeat.read', [], { awaitPromise: true }),
  }));
  const main = frames[0]?.journal;
  if (!main || !/^(https?|file):/.test(main.start.url) || tab.frames.main.document.unreachableUrl)
    throw new ToolError('E_NOT_FOUND', 'The tab shows no page that can be traced', 'Call navigate to open your app.');
  const inputs = frames.flatMap(({ frame, journal }) => {
    if (journal?.inputs.some(isPress)) op.sites.checkAct(frame.siteUrl);
    const path = frame.parent && framePath(frame.url);
    return op.sites.mayAct(frame.siteUrl) ? (journal?.inputs.map((input) => ({ ...input, frame: path })) ?? []) : [];
  });
  const history = monitors.history(tab.id);
  const requests = history?.requests().filter((record) => record.page === history.page) ?? [];
  const now = await cookiesOf(op, [
    ...new Set(requests.map(({ url }) => URL.parse(url)?.origin ?? '')),
    main.start.url,
  ]);
  const unread = main.databases.flatMap(({ stores }) => stores.filter(({ rows }) => !rows));
  const unknown = [
    main.start.late && 'what was done before Web Debug was attached',
    (page.overflowed || frames.some(({ journal }) => journal?.overflowed)) &&
      'the latest of very many steps or very long edits',
    unread.length > 0 &&
      `the rows of ${plural(unread.length, 'IndexedDB store')} (${clip(unread.map(({ name }) => name).join(', '), 100)}), past the limit of ${MAX_STORE_ROWS} rows each and ${MAX_DATABASE_MB} MB in all`,
    !history?.settings.records('network') && 'the replies to its requests, since the network monitor is off',
  ];
  return {
    ...main,
    cookies: cookiesAt(main.start, (await op.wait(page.cookies)) ?? [], now),
    emulated: page.emulated,
    steps: stepsOf(page.calls, inputs),
    dialogs: page.dialogs,
    requests,
    unknown: unknown.filter((one) => typeof one === 'string'),
  };
}
