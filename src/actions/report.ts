import { clip, lines, quote } from '../base/text';
import type { Download } from '../browser/tab';
import type { Effects } from './effects';
import { STILL_LOADING, type Navigation } from './observer';
import { renderProblems, renderUnreported } from './problem-lines';
import { renderServerEffects } from './server-lines';

/** The lines for some fields of the effects. Whatever is not a string is left out. */
type Section = (effects: Effects) => (string | 0 | undefined)[];

const navigationLines: Section = ({ navigation, loading, refused_navigation: refusal }) => [
  refusal && `A navigation was stopped: ${refusal}.`,
  navigation && `${navigation.same_document ? 'The URL is now' : 'Navigated to'} ${describeNavigation(navigation)}`,
  loading && `Still loading ${clip(loading, 300)}`,
];

const changeLines: Section = ({ changes = [], dom_changes: dom, not_followed: url }) => [
  ...changes,
  dom && `The outline is the same. Changed: ${dom.join(', ')}`,
  url && `The page asked to open ${clip(url, 200)}, and stayed where it was.`,
];

const stateLines: Section = ({ state_changes: changes = [] }) =>
  changes.map(({ name, file, values }) => {
    const texts = Object.entries(values).map(([path, change]) => (path ? `${path}: ${change}` : change));
    return `State changed in ${name}${file ? ` (${file})` : ''}, with no new content on the page: {${texts.join('; ')}}`;
  });

const pendingLines: Section = ({ pending_requests: requests = [], pending_timer_ms: ms, not_waited: notWaited }) => [
  notWaited ? 'Did not wait for the page. Later errors come with the next report.' : undefined,
  ...requests.map((request) => `Still waiting for ${request}`),
  ms && `Nothing shows yet, but it set a ${ms} ms timer: call wait_for.`,
];

const CANNOT_PICK = 'No tool can answer it: ask the user, or use a file input or download of the page.';
const NEEDS_PERMISSION = /read|Permission|Position|Media/;

export function downloadLine({ name, state, path, reason }: Download): string {
  const outcome = { inProgress: 'is under way', completed: 'completed', canceled: 'failed' }[state];
  const detail = path ?? reason;
  return `Download ${quote(name, 100)} ${outcome}${detail ? `: ${detail}` : ''}`;
}

const browserLines: Section = ({ new_tabs: tabs = [], downloads = [], file_chooser: chooser }) => [
  ...tabs.map(({ tab_id, url }) => `Opened tab ${tab_id}: ${clip(url, 300)}`),
  ...downloads.map(downloadLine),
  chooser &&
    (chooser.unanswerable
      ? `The page opened a file picker. ${CANNOT_PICK}`
      : `A file chooser opened. Call fill with ${chooser.ref ?? 'the file input'} and a path.`),
];

const callLines: Section = ({ browser_calls: calls = [], file_picker: picker }) => [
  ...calls.map((name) => {
    if (name === 'print') return 'The page called print(). The print dialog was not opened.';
    if (name === 'showOpenFilePicker')
      return `A file picker opened (${name}). Call fill with ${picker?.ref ?? 'body'} and a path.`;
    if (name.endsWith('Picker')) return `The page called ${name}(), and waits. ${CANNOT_PICK}`;
    return `The page called ${name}().${NEEDS_PERMISSION.test(name) ? ' If it lacks permission, grant that with emulate.' : ''}`;
  }),
];

const interruptionLines: Section = ({ dialog, pause, closed }) => [
  dialog && `A dialog is open: ${dialog.type} ${quote(dialog.message, 300)}. Call handle_dialog.`,
  pause,
  closed && 'The tab closed. Call tabs to see where you are.',
];

const hydrationLines: Section = ({ not_hydrated: framework }) => [
  framework &&
    `${framework} had not hydrated this part of the page yet, so its handlers were not attached. If nothing came of the input, wait and repeat it.`,
];

const toolLines: Section = ({ offered_tools: names }) => [
  names && `The page offers tools: ${clip(names.map((name) => quote(name, 40)).join(', '), 200)}. See page_tools.`,
];

/** The sections of a report, in order. A new one is added here, and its data in `effects.ts`. */
const SECTIONS: Section[] = [
  hydrationLines,
  navigationLines,
  renderProblems,
  renderServerEffects,
  changeLines,
  stateLines,
  pendingLines,
  browserLines,
  callLines,
  toolLines,
  interruptionLines,
  ({ earlier }) => renderUnreported(earlier),
];

export function describeNavigation({ url, title, http_status = 200, failed, blank, loading }: Navigation): string {
  const status = failed ? ', which failed to load' : http_status >= 400 ? `, HTTP ${http_status}` : '';
  return `${clip(url, 300)}${title ? ` ${quote(title, 100)}` : ''}${status}${blank ? '. The page shows nothing' : loading ? `. ${STILL_LOADING}` : ''}`;
}

/** Lines for what an action caused. None if it caused nothing. */
export function effectLines(effects: Effects): string[] {
  return SECTIONS.flatMap((section) => section(effects)).filter((line) => typeof line === 'string');
}

/** An action's result: what was done, then what came of it. */
export function renderAction(done: string, effects: Effects): string {
  const caused = effectLines(effects);
  const causedNothing = caused.length === renderUnreported(effects.earlier).length;
  return lines(causedNothing ? `${done} Nothing changed.` : done, ...caused);
}
