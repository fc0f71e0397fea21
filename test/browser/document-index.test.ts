import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assetPath } from '../../src/base/product';
import { useEngine } from '../support/engine';

const web = useEngine();

const rows = Array.from({ length: 120 }, (_, n) => `<tr><td>${n}</td><td><b>row</b> ${n}</td><td><i>x</i></td></tr>`);
const PAGE = `<!doctype html><style></style><div></div><form><input name="parentNode"><input name="localName"></form>
  <table><tbody>${rows.join('')}</tbody></table><ul>${'<li><span>item</span></li>'.repeat(30)}</ul><late-tag></late-tag>
  <p hidden>${'<wbr>'.repeat(2000)}</p>`;

/** Runs in the page. Each edit takes two numbers, which choose its elements. */
function editsOf(document) {
  const roots = [document];
  const removed = [];
  const at = (list, n) => list[n % list.length];
  // Few enough that edits often meet the same row, beyond those that an outline lists.
  const row = (n) => document.querySelector('tbody').children[20 + (n % 6)];
  const part = (n) => at([...row(n).querySelectorAll('td, td *')], n >> 3) ?? row(n);
  const make = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });
  const { sheet } = document.querySelector('style');
  const takeBack = (n) => removed.splice(n % (removed.length || 1), 1);
  return {
    setText: (a, b) => (part(a).textContent = `text ${b}`),
    editTextNode(a, b) {
      const text = document.createTreeWalker(row(a), 4).nextNode();
      if (text) text.data += b;
    },
    addElement: (a, b) => part(a).append(make(at(['div', 'u', 'my-tag', 'button', 'label'], b), `new ${b}`)),
    addEditor: (a) => part(a).append(Object.assign(make('div', 'code'), { className: 'cm-editor' })),
    addMany: () => document.querySelector('p').append(...Array.from({ length: 2100 }, () => make('wbr', ''))),
    removeRow(a) {
      removed.push(row(a));
      row(a).remove();
    },
    editRemoved: (a, b) => at(removed, a)?.firstChild?.append(make('span', `away ${b}`)),
    async editWhileAway(a, b) {
      const [away, next] = [row(a), row(a).nextSibling];
      away.remove();
      await null;
      away.append(make('td', `away ${b}`));
      next.before(away);
    },
    restoreRow: (a, b) => row(b).before(...takeBack(a)),
    moveRow: (a, b) => row(a).after(row(b)),
    moveCell: (a, b) => row(a).append(row(b).firstChild ?? ''),
    moveIntoShadow: (a, b) => roots.length > 1 && at(roots.slice(1), a).append(row(b)),
    editInShadow: (a, b) => at(roots, a).querySelector('td')?.append(`inside ${b}`),
    attachShadow(a) {
      const hosts = roots.flatMap((root) => [...root.querySelectorAll('div, span, my-tag, late-tag')]);
      const root = at(hosts.filter((host) => !host.shadowRoot).reverse(), a).attachShadow({ mode: 'open' });
      root.innerHTML = `<button>shadow ${a}</button><slot></slot>`;
      roots.push(root);
    },
    hideByRule: (a) => sheet.insertRule(`tr:nth-child(${a % 30}) { display: none }`),
    fadeByRule: (a) => sheet.insertRule(`li:nth-child(${a % 5}) { opacity: 0 }`),
    dropRule: () => sheet.cssRules.length && sheet.deleteRule(0),
    hideByAttribute: (a) => row(a).toggleAttribute('hidden'),
    setValue: (a) => (document.querySelector('input').value = a),
  };
}

/** Runs in the page. A content script that believes that it cannot observe keeps no index, and so scans everything. */
async function compare(source, markup, makeEdits, actions) {
  const frame = document.body.appendChild(document.createElement('iframe'));
  const view = frame.contentWindow;
  view.document.write(markup);
  view.document.close();
  let observers = 0;
  const Observer = class extends view.MutationObserver {
    observe(...args) {
      observers++;
      super.observe(...args);
    }
  };
  const load = (matches) =>
    new view.Function('matchMedia', 'MutationObserver', `${source};return bundle`)(() => ({ matches }), Observer);
  const [indexed, plain] = [load(false), load(true)];
  const edits = makeEdits(view.document);
  const read = (compare) => {
    const calls = [
      ['noteHosts', []],
      ['outline', [{ runLimit: 10, memory: 'effects', compare }]],
      ['select', [{ kind: 'css', value: 'button' }, 100]],
    ];
    const [actual, expected] = [indexed, plain].map((script) => script.call(JSON.stringify(calls)));
    const editors = JSON.parse(indexed.call('[["findEditors",["none"]]]'))[0].value.map(indexed.findElement);
    const all = [...view.document.querySelectorAll('.cm-editor')];
    for (const editor of editors) plain.adopt(editor);
    const isSame = actual === expected && !actual.includes('"fault"') && all.every((one) => editors.includes(one));
    return isSame ? undefined : { actual, expected };
  };
  try {
    for (const action of actions) {
      const before = read(false);
      for (const { edit, a, b, yields } of action) {
        const result = edits[edit](a, b);
        if (yields || result instanceof Promise) await result;
      }
      const difference = before ?? read(true);
      if (difference) return difference;
    }
    return { observed: observers > 0 };
  } finally {
    frame.remove();
  }
}

const EDITS = Object.keys(editsOf({ querySelector: () => ({}) }));

test('with its index, the content script reads a large page as a full scan does, whatever changes', async () => {
  await web.open('<body>');
  const source = fs.readFileSync(assetPath('injected/content-script.js'), 'utf8');
  const step = fc.record({ edit: fc.constantFrom(...EDITS), a: fc.nat(200), b: fc.nat(200), yields: fc.boolean() });
  const actions = fc.array(fc.array(step, { minLength: 1, maxLength: 4 }), { minLength: 15, maxLength: 15 });
  const holds = async (given) => {
    const [script, page, steps] = [source, PAGE, given].map((value) => JSON.stringify(value));
    const result = await web.evaluate(`await (${compare})(${script}, ${page}, ${editsOf}, ${steps})`);
    expect(result).toEqual({ observed: true });
  };
  await fc.assert(fc.asyncProperty(actions, holds), { seed: 20, numRuns: 6, endOnFailure: true });
});

test('a click on a large page reports a changed row beyond those listed, each time', async () => {
  await web.open(`${PAGE}<button onclick="document.querySelectorAll('b')[110].firstChild.data += '!'">Mark</button>`);
  for (const marks of ['row!', 'row!!']) expect(await web.text('click', { selector: 'button' })).toContain(marks);
});
