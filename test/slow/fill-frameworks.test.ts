import { describe, expect, test } from 'vitest';
import { useEngine } from '../support/engine';
import { appPage } from '../support/pages';

const t = useEngine();
const fieldsOf = (values) => Object.entries(values).map(([selector, value]) => ({ selector, value }));
const fill = (values, more = {}) => t.text('fill', { fields: fieldsOf(values), ...more });
const refused = (values) => t.failure('fill', { fields: fieldsOf(values) });

describe('frameworks and editors', () => {
  test('React state follows, and a value that React rejects is a failure', async () => {
    await t.open(
      appPage(
        t.site,
        `import {useState} from 'react'; import {createRoot} from 'react-dom/client';
        function App() {
          const [form, setForm] = useState({name: '', day: '', size: 's', ok: false});
          const bind = (id, key = 'value') => ({id, [key]: form[id], onChange: (e) => setForm({...form, [id]: e.target[key]})});
          return <><input {...bind('name')}/><input type="date" {...bind('day')}/><select {...bind('size')}><option>s</option><option>l</option></select>
            <input type="checkbox" {...bind('ok', 'checked')}/><input id="fixed" value="same" onChange={() => {}}/>
            <button disabled={!form.name}>Submit</button><p>{Object.values(form).join()}</p></>;
        }
        createRoot(document.getElementById('root')).render(<App/>);`,
      ),
    );
    const report = await fill({ '#name': 'Ada', '#day': '2026-01-31', '#size': 'l', '#ok': true });
    expect(report).toMatch(/~ button "Submit" \[e\d+\] \(was disabled\)\n~ "Ada,2026-01-31,l,true"/);
    expect(await refused({ '#fixed': 'other' })).toMatch(
      /^E_NOT_INTERACTABLE: .*did not keep its value: it now holds "same"/,
    );
  });

  test('Vue models follow, lazy ones too', async () => {
    const template = `<input id="a" v-model="a"><input id="c" type="checkbox" v-model="c"><input id="b" v-model.lazy="b"><p>{{a}} {{b}} {{c}}</p><div @click="a = 'clicked'">Reset</div>`;
    await t.open(
      appPage(
        t.site,
        `import {createApp} from 'vue'; createApp({data: () => ({a: '', b: '', c: false}), template: \`${template}\`}).mount('#root')`,
      ),
    );
    expect(await fill({ '#a': 'one', '#c': true, '#b': 'two' })).toContain('"one two true"');
    expect(await t.text('read_page')).toContain('clickable "Reset"');
  });

  const editors = {
    ProseMirror: `import {EditorView} from 'prosemirror-view'; import {EditorState} from 'prosemirror-state'; import {schema} from 'prosemirror-schema-basic';
      import {keymap} from 'prosemirror-keymap'; import {baseKeymap} from 'prosemirror-commands';
      root.style.whiteSpace = 'pre-wrap';
      const view = new EditorView(root, {state: EditorState.create({schema, plugins: [keymap(baseKeymap)]})});
      window.model = () => view.state.doc.textBetween(0, view.state.doc.content.size, '\\n', '\\n');`,
    Lexical: `import {createEditor, $getRoot} from 'lexical'; import {registerRichText} from '@lexical/rich-text';
      const editor = createEditor(); root.contentEditable = true; root.style.minHeight = '40px'; editor.setRootElement(root); registerRichText(editor);
      window.model = () => editor.getEditorState().read(() => $getRoot().getTextContent());`,
  };
  test.each(Object.keys(editors))("%s's own model gets the text", async (name) => {
    await t.open(appPage(t.site, editors[name]));
    for (const text of ['First draft', 'Line één\n第二行', '']) {
      await fill({ '[contenteditable]': text });
      expect((await t.evaluate('model()')).replace(/\n+/g, '\n')).toBe(text);
    }
  });
});
