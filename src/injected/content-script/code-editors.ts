import { EDITOR_ROOT, type EditorReply, type EditorRequest } from '../../protocol/code-editor';
import { queryHosts } from './document-index';
import { idOf } from './ids';
import { runsScripts } from './scripting';
import { knownRoots } from './tree';

/** The parts of an editor that hold controls and messages, and not its text. */
export const EDITOR_WIDGETS =
  '.overlayWidgets, .overflowingContentWidgets, .cm-panels, .cm-tooltip, .CodeMirror-dialog';
const EDITOR_INPUT = '.native-edit-context, textarea, .cm-content';

let eventName = '';
/** The editors of the last `findEditors` that answer. Any other is treated as plain markup. */
let editors: Element[] = [];

/** An editor's API is in the page's own world. Events are synchronous, and reach that world too. */
export function askEditor(root: Element, request: EditorRequest = {}): EditorReply | undefined {
  let reply: EditorReply | undefined;
  const take = (event: Event) => (reply = JSON.parse((event as CustomEvent<string>).detail) as EditorReply);
  root.addEventListener(`${eventName}-reply`, take);
  root.dispatchEvent(new CustomEvent(eventName, { detail: JSON.stringify(request) }));
  root.removeEventListener(`${eventName}-reply`, take);
  return reply;
}

export function findEditors(name: string): number[] {
  eventName = name;
  const candidates = runsScripts ? knownRoots().flatMap((root) => queryHosts(root, EDITOR_ROOT)) : [];
  editors = candidates.filter((root) => editors.includes(root) || askEditor(root));
  return candidates.filter((root) => !editors.includes(root)).map(idOf);
}

export const isEditor = (element: Element): boolean => editors.includes(element);

export const editorsIn = (scope: Node): Element[] => editors.filter((root) => scope.contains(root));

/** The editor that an element is, or is part of the text of. */
export function editorOf(element: Element): Element | undefined {
  const root = editors.length ? element.closest(`${EDITOR_ROOT}, ${EDITOR_WIDGETS}`) : null;
  return root && isEditor(root) ? root : undefined;
}

export const editorText = (root: Element): string => askEditor(root)?.text ?? '';

/** The element that takes an editor's focus, and has its accessible name. */
export const editorInput = (root: Element): Element => root.querySelector(EDITOR_INPUT) ?? root;
