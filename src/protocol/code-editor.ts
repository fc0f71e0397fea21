import type { Point, ScrollPosition } from './content-script';

/** The outermost element of Monaco, CodeMirror 6 and CodeMirror 5. */
export const EDITOR_ROOT = '.monaco-editor[data-uri], .cm-editor, .CodeMirror';

/** What the content script asks of a code editor. An empty request only reads. */
export interface EditorRequest {
  /** Replaces the whole text, as one step that can be undone. */
  text?: string;
  /** `end` also puts the cursor after the text. */
  focus?: 'end' | 'keep';
  scrollTo?: Point;
}

export interface EditorReply {
  /** All of it. The DOM has only the lines in view. */
  text: string;
  readOnly: boolean;
  scroll: ScrollPosition;
}
