import { clip } from '../base/text';
import type { RequestRecord } from '../protocol/monitor';
import { parseStack } from '../sources/stack';

const MAX_DIFF_LINES = 6;
const MAX_DIFF_LENGTH = 200;
const MAX_COMPONENTS = 4;

const HYDRATION =
  /(Hydration failed because the server rendered \w+ didn't match the client|A tree hydrated but some attributes of the server rendered HTML didn't match the client properties)\./;
/** React draws the tree down to the fault, and marks lines in the first column. */
const TREE_START = /\n\n {2}(?:\.\.\.\n| *<)/;
const VUE_TRACE = /\s*\n\s+at <([\w$.-]+)[^\n]*/g;
const SVELTE_TRACE = /\n+\tin ([^\n]+)/g;
const ADVICE = [
  /\s*(?:See|Visit) https:\/\/react\.dev\/link\/\S+ (?:for more information|to learn more[^\n]*)\.?/g,
  /\s*Consider adding an error boundary to your tree to customize error handling behavior\./,
  /\s*React will try to recreate this component tree from scratch using the error boundary you provided, \w+\./,
  /\s*https:\/\/svelte\.dev\/e\/\w+/,
  /\.? Find more at https:\/\/[\w.]*angular\.dev\/errors\/NG\d+/,
];

/** Development servers and frameworks announce these whatever the page does. */
const CHATTER =
  /^(?:\[(?:vite|HMR|WDS|webpack-dev-server|Fast Refresh)\] |Download the (?:React|Vue) Dev|Angular is running in development mode|<Suspense> is an experimental feature|✨ ?Nuxt DevTools)/i;
/** These only comment on the message before them. */
const SEQUEL =
  /^An error occurred in the <[^>]+> component\.$|^The above error occurred in the <|See this log for the ancestor stack trace\.$|^\[Vue warn\]: Unhandled error during execution of /;
const DEV_REQUEST =
  /\/__nextjs_|\/__nuxt_devtools__\/|\/_next\/(?:static\/development\/|(?:webpack-)?hmr\b)|\.hot-update\.json$|\/@ng\/component\?/;
/** An app's own socket may have the address of a reload channel, so the code that opened it decides. */
const DEV_CLIENT = /\/@vite\/client\b|\/webpack-dev-server\/client\//;

/** What Svelte logs for each write in an update loop. */
export const SVELTE_WRITE = 'updated at';

export const isChatter = ({ level, text }: { level: string; text: string }) =>
  level === 'warn' ? text.includes('The next HMR update will cause the page to reload') : CHATTER.test(text);
export const isSequel = ({ text }: { text: string }) => SEQUEL.test(text);
export const isDevToolRequest = ({ url, resourceType, stack }: RequestRecord) =>
  DEV_REQUEST.test(url) || (resourceType === 'websocket' && DEV_CLIENT.test(stack[0]?.url ?? ''));

/** React 18 and earlier append the components around a fault, written as a stack. */
export const hasComponentStack = (text: string) => /^(?:Warning: |The above error occurred in )/.test(text);

const indentOf = (line: string) => line.slice(1).search(/\S/);

/** The tags around a line of React's tree, innermost first, up to the nearest component. */
function ancestorsOf(tree: string[], at: number): string[] {
  const tags: string[] = [];
  let indent = indentOf(tree[at] ?? '');
  for (const line of tree.slice(0, at).reverse()) {
    const name = /^.\s*<([\w$.()-]+)/.exec(line)?.[1];
    if (!name || indentOf(line) >= indent) continue;
    indent = indentOf(line);
    if (!tags.length || /^[A-Z]/.test(name)) tags.push(`<${name}>`);
    if (/^[A-Z]/.test(name)) break;
  }
  return tags;
}

function hydrationText(text: string, lead: RegExpExecArray): string {
  const tree = text.slice(Math.max(0, text.search(TREE_START))).split('\n');
  const changed = tree.flatMap((line, at) => (/^[+-] {2}/.test(line) ? at : []));
  const differs = changed.filter((at, index) => {
    // React marks a child's text as added when only its parent's attributes differ.
    const isPaired = [changed[index - 1], changed[index + 1]].some((other) => Math.abs((other ?? -9) - at) === 1);
    return isPaired || !/^\s+>$/.test(tree[at - 1] ?? '') || !lead[0].includes('attributes');
  });
  const [first] = differs;
  if (first === undefined) return text;
  const where = ancestorsOf(tree, first).join(' in ');
  const shown = differs.slice(0, MAX_DIFF_LINES).map((at) => {
    const line = tree[at] ?? '';
    return `${line.startsWith('+') ? 'client' : 'server'}: ${clip(line.slice(1).trim(), MAX_DIFF_LENGTH)}`;
  });
  const more = differs.length > shown.length ? [`and ${differs.length - shown.length} more`] : [];
  return [`${text.slice(0, lead.index)}${lead[1]}${where && `, at ${where}`}`, ...shown, ...more].join('\n');
}

/** Puts a framework's list of components on one line: ` (in <Row> < <List>)`. */
function withFoldedTrace(text: string, trace: RegExp): string {
  const names = [...text.matchAll(trace)].map(([, name]) => name).filter((name) => !name?.startsWith('<'));
  return names.length ? `${text.replace(trace, '').trimEnd()}\nin ${names.slice(0, MAX_COMPONENTS).join(' < ')}` : text;
}

/** A framework's message without its boilerplate. Any other text is returned as it is. */
export function condensed(text: string): string {
  const hydration = HYDRATION.exec(text);
  if (hydration) return hydrationText(text, hydration);
  let result = hasComponentStack(text) && text.includes('\n    at ') ? parseStack(text).message.trimEnd() : text;
  // The properties of Angular's errors repeat their message.
  if (/\bNG\d{4}: /.test(text)) result = result.replace(/ \{code: -?\d+(?:, .*)?\}$/, '');
  if (text.includes('\nThis will cause a hydration error.')) result = text.split(TREE_START, 1)[0] ?? text;
  if (text.startsWith('[Vue warn]')) result = withFoldedTrace(result, VUE_TRACE);
  if (/\n\tin \S+\.svelte/.test(text)) result = withFoldedTrace(result, SVELTE_TRACE);
  if (!/react\.dev|error boundary|svelte\.dev|angular\.dev/.test(text)) return result;
  return ADVICE.reduce((kept, advice) => kept.replace(advice, ''), result).trimEnd();
}

/** The Vue or Svelte components that a condensed message names, innermost first. */
export function componentsIn(text: string): string[] {
  const looping = /Maximum recursive updates exceeded in component <([\w$.-]+)>/.exec(text)?.[1];
  const trace = /\nin (\S+(?: < \S+)*)/.exec(text)?.[1];
  if (looping) return [looping];
  return trace && (text.startsWith('[Vue warn]') || trace.includes('.svelte')) ? trace.split(' < ') : [];
}
