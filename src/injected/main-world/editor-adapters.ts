import type { Point, ScrollPosition } from '../../protocol/content-script';

export interface EditorAdapter {
  read(): string;
  write(text: string): void;
  isReadOnly(): boolean;
  focus(atEnd: boolean): void;
  position(): ScrollPosition;
  scrollTo(point: Point): void;
}

interface MonacoEditor {
  getDomNode(): Element | null;
  getValue(): string;
  getModel(): { getFullModelRange(): { getEndPosition(): unknown } };
  getRawOptions(): { readOnly?: boolean };
  getLayoutInfo(): { height: number; contentWidth: number };
  executeEdits(source: string, edits: object[]): void;
  pushUndoStop(): void;
  focus(): void;
  setPosition(position: unknown): void;
  getScrollLeft(): number;
  getScrollTop(): number;
  getScrollWidth(): number;
  getScrollHeight(): number;
  setScrollPosition(position: object): void;
}

interface CodeMirror6 {
  state: { doc: { length: number }; readOnly: boolean; sliceDoc(): string };
  contentDOM: HTMLElement;
  scrollDOM: HTMLElement;
  dispatch(transaction: object): void;
  focus(): void;
}

interface CodeMirror5 {
  getValue(): string;
  getOption(name: string): unknown;
  getScrollerElement(): HTMLElement;
  lineCount(): number;
  replaceRange(text: string, from: object, to: object, origin: string): void;
  setCursor(line: number): void;
  focus(): void;
}

const monacoAdapter = (editor: MonacoEditor): EditorAdapter => ({
  read: () => editor.getValue(),
  isReadOnly: () => editor.getRawOptions().readOnly === true,
  write(text) {
    editor.pushUndoStop();
    editor.executeEdits('paste', [{ range: editor.getModel().getFullModelRange(), text }]);
    editor.pushUndoStop();
    editor.setPosition(editor.getModel().getFullModelRange().getEndPosition());
  },
  focus(atEnd) {
    editor.focus();
    if (atEnd) editor.setPosition(editor.getModel().getFullModelRange().getEndPosition());
  },
  position: () => ({
    x: editor.getScrollLeft(),
    y: editor.getScrollTop(),
    max_x: editor.getScrollWidth() - editor.getLayoutInfo().contentWidth,
    max_y: editor.getScrollHeight() - editor.getLayoutInfo().height,
  }),
  scrollTo: ({ x, y }) => editor.setScrollPosition({ scrollLeft: x, scrollTop: y }),
});

const nativeScrolling = (box: HTMLElement): Pick<EditorAdapter, 'position' | 'scrollTo'> => ({
  position: () => ({
    x: box.scrollLeft,
    y: box.scrollTop,
    max_x: box.scrollWidth - box.clientWidth,
    max_y: box.scrollHeight - box.clientHeight,
  }),
  scrollTo: ({ x, y }) => box.scrollTo({ left: x, top: y, behavior: 'instant' }),
});

const codeMirror6Adapter = (view: CodeMirror6): EditorAdapter => ({
  ...nativeScrolling(view.scrollDOM),
  read: () => view.state.sliceDoc(),
  isReadOnly: () => view.state.readOnly || !view.contentDOM.isContentEditable,
  write(text) {
    // Extensions indent and close brackets for `input.type`, and leave a paste as it is.
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text }, userEvent: 'input.paste' });
    view.dispatch({ selection: { anchor: view.state.doc.length } });
  },
  focus(atEnd) {
    view.focus();
    if (atEnd) view.dispatch({ selection: { anchor: view.state.doc.length } });
  },
});

const codeMirror5Adapter = (editor: CodeMirror5): EditorAdapter => ({
  ...nativeScrolling(editor.getScrollerElement()),
  read: () => editor.getValue(),
  isReadOnly: () => !!editor.getOption('readOnly'),
  write: (text) => editor.replaceRange(text, { line: 0, ch: 0 }, { line: editor.lineCount(), ch: 0 }, 'paste'),
  focus(atEnd) {
    editor.focus();
    if (atEnd) editor.setCursor(editor.lineCount());
  },
});

let monacoEditors: WeakRef<MonacoEditor>[] = [];

/** Monaco leaves no reference on its elements and, when bundled, no global. So the host lists the heap's objects. */
export function adoptMonacoEditors(objects: object[]): void {
  const isEditor = (object: object) => {
    try {
      return Object.hasOwn(object, '_domElement') && 'getDomNode' in object && 'executeEdits' in object;
    } catch {
      // A window of another origin.
      return false;
    }
  };
  monacoEditors = objects.filter(isEditor).map((editor) => new WeakRef(editor as MonacoEditor));
}

export function adapterFor(root: Element): EditorAdapter | undefined {
  const { CodeMirror: old } = root as { CodeMirror?: CodeMirror5 };
  if (old) return codeMirror5Adapter(old);
  if (root.matches('.cm-editor')) {
    // As `EditorView.findFromDOM` does. Earlier versions call the property `cmView`.
    type Content = { cmTile?: { root?: { view: CodeMirror6 } }; cmView?: { view: CodeMirror6 } };
    const content = root.querySelector('.cm-content') as Content | null;
    const view = content?.cmTile?.root?.view ?? content?.cmView?.view;
    return view && codeMirror6Adapter(view);
  }
  const { monaco } = window as { monaco?: { editor?: { getEditors?(): MonacoEditor[] } } };
  const known = [...(monaco?.editor?.getEditors?.() ?? []), ...monacoEditors.map((editor) => editor.deref())];
  const editor = known.find((candidate) => candidate?.getDomNode() === root);
  return editor && monacoAdapter(editor);
}
