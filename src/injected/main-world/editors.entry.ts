import type { EditorReply, EditorRequest } from '../../protocol/code-editor';
import { adapterFor, adoptMonacoEditors, type EditorAdapter } from './editor-adapters';
import { withBuiltIns } from './with-built-ins';

export { adoptMonacoEditors };

const adapters = new WeakMap<EventTarget, EditorAdapter>();
let replyEvent = '';

function perform(editor: EditorAdapter, { text, focus, scrollTo }: EditorRequest): EditorReply {
  if (focus) editor.focus(focus === 'end');
  if (text !== undefined) editor.write(text);
  if (scrollTo) editor.scrollTo(scrollTo);
  return { text: editor.read(), readOnly: editor.isReadOnly(), scroll: editor.position() };
}

function answer(event: Event): void {
  const root = event.composedPath()[0] as Element;
  const editor = withBuiltIns(() => adapters.get(root));
  if (!editor) return;
  event.stopPropagation();
  const request = withBuiltIns(() => JSON.parse((event as CustomEvent<string>).detail) as EditorRequest);
  // The editor and the page's listeners run with whatever built-ins the page chose.
  const reply = perform(editor, request);
  withBuiltIns(() => root.dispatchEvent(new CustomEvent(replyEvent, { detail: JSON.stringify(reply) })));
}

/** Lets the content script reach an editor's API by events. False if the editor behind the element is not known. */
export function link(root: Element, eventName: string): boolean {
  const editor = adapterFor(root);
  if (!editor) return false;
  adapters.set(root, editor);
  replyEvent = `${eventName}-reply`;
  root.getRootNode().addEventListener(eventName, answer, true);
  return true;
}

export const objectPrototype = (): object => Object.prototype;
