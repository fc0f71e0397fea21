import path from 'node:path';
import { build } from 'esbuild';
import { beforeAll, describe, expect, test } from 'vitest';
import { ensureFrameworks } from '../../scripts/setup/frameworks';
import { useEngine } from '../support/engine';

const t = useEngine();

// Each defines `text()`, and calls `changed`. None leaves the library or the editor in a global.
const MONACO = `import * as monaco from 'monaco-editor/editor/editor.api.js';
  import 'monaco-editor/features/suggest/register.js';
  self.MonacoEnvironment = { getWorker: () => new Worker('data:text/javascript,') };
  monaco.languages.register({ id: 'c' });
  monaco.languages.setLanguageConfiguration('c', { brackets: [['{', '}'], ['(', ')']], autoClosingPairs: [{ open: '{', close: '}' }, { open: '(', close: ')' }] });
  const editor = monaco.editor.create(root, { value: start, language: 'c', readOnly, editContext, quickSuggestions: false });
  window.text = () => editor.getValue();
  editor.onDidChangeModelContent(() => changed((value) => editor.setValue(value)));`;
const CODEMIRROR_6 = `import { EditorView, basicSetup } from 'codemirror'; import { EditorState } from '@codemirror/state';
  import { javascript } from '@codemirror/lang-javascript';
  const set = (insert) => view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } });
  const view = new EditorView({ doc: start, parent: root, extensions: [basicSetup, javascript(), EditorState.readOnly.of(readOnly),
    EditorView.theme({ '&': { height: '100%' } }), EditorView.updateListener.of((update) => update.docChanged && changed(set))] });
  window.text = () => view.state.doc.toString();`;
const CODEMIRROR_5 = `import CodeMirror from 'codemirror'; import 'codemirror/lib/codemirror.css'; import 'codemirror/addon/edit/closebrackets';
  const editor = CodeMirror(root, { value: start, readOnly, autoCloseBrackets: true, lineNumbers: true });
  window.text = () => editor.getValue();
  editor.on('change', () => changed((value) => editor.setValue(value)));`;

const START = Array.from({ length: 300 }, (_, at) => `  line_${at + 1}();`).join('\n');
const CODE = 'function f(a) {\n\tif (a) {\n    return "é😀";\n  }\n\n}\n';

beforeAll(async () => {
  const { folder } = await ensureFrameworks();
  const sources = { monaco: [MONACO, folder], cm6: [CODEMIRROR_6, folder], cm5: [CODEMIRROR_5, import.meta.dirname] };
  for (const [name, [contents, resolveDir]] of Object.entries(sources)) {
    const options = { bundle: true, minify: true, write: false, outfile: `${name}.js`, loader: { '.ttf': 'dataurl' } };
    const { outputFiles } = await build({ stdin: { contents, resolveDir }, ...options });
    t.site.routes[`/${name}.css`] = '';
    for (const file of outputFiles) t.site.routes[`/${path.basename(file.path)}`] = file.text;
  }
}, 900_000);

describe.each([
  ['Monaco with EditContext', 'monaco', true],
  ['Monaco without EditContext', 'monaco', false],
  ['CodeMirror 6', 'cm6'],
  ['CodeMirror 5', 'cm5'],
])('%s', (_, name, editContext = false) => {
  const open = (readOnly = false) =>
    t.open(`<link rel=stylesheet href=/${name}.css><div id=root style="height:300px"></div><p id=out></p><div style="height:2000px"></div>
      <script>var start = ${JSON.stringify(START)}, readOnly = ${readOnly}, editContext = ${editContext};
      function changed(set) { out.textContent = 'Edited'; if (text().includes('forbidden')) queueMicrotask(() => set('censored')) }</script>
      <script src=/${name}.js></script>`);

  test('is read, searched and scrolled beyond the lines in view', async () => {
    await open();
    if (name === 'monaco')
      expect(await t.evaluate('!!document.querySelector(".native-edit-context")')).toBe(editContext);
    const outline = await t.text('read_page', { max_chars: 20_000 });
    expect(outline.split('\n').slice(1)).toEqual([
      expect.stringContaining(`value=${JSON.stringify(START)} code-editor`),
    ]);
    const [, ref] = /^textbox.*?\[(e\d+)\].*line_250\(/.exec(await t.text('find', { query: 'line_250' })) ?? [];
    expect(await t.text('fetch_page', { format: 'text' })).toContain(START);
    await t.text('wait_for', { text: 'line_280()', timeout: 5000 });
    expect(await t.text('mouse_action', { action: 'scroll', selector: ref, dy: 2000 })).toMatch(
      /^Scrolled div.* to y=\d{4} of \d+\.$/,
    );
    expect(await t.evaluate('[/line_1\\d\\d/.test(root.textContent), scrollY]')).toEqual([true, 0]);
  });

  test('is filled exactly, and typed in', async () => {
    await open();
    expect(await t.text('fill', { selector: '#root', value: CODE })).toContain('+ "Edited"');
    expect(await t.evaluate('text()')).toBe(CODE);
    await t.text('keyboard_action', { action_type: 'type', text: 'é = 1;', target_selector: '#root' });
    await t.text('keyboard_action', { action_type: 'type', text: ' 2' });
    expect(await t.evaluate('text()')).toBe(`${CODE}é = 1; 2`);
    await t.text('fill', { selector: '#root', value: '' });
    expect(await t.evaluate('text()')).toBe('');
  });

  test('keeps its text when a fill fails', async () => {
    await open();
    expect(await t.failure('fill', { selector: '#root', value: 'forbidden' })).toContain(
      'its earlier text was put back',
    );
    expect(await t.evaluate('text()')).toBe(START);
    await open(true);
    expect(await t.failure('fill', { selector: '#root', value: 'x' })).toContain('is read-only');
    expect(await t.evaluate('text()')).toBe(START);
  });
});
