import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { useEngine } from '../support/engine';

const web = useEngine();
const inspect = (selector = undefined, args = {}) => web.text('inspect', { selector, ...args });

describe('layout', () => {
  it('names the ancestor that clips, and ignores one that a positioned element escapes', async () => {
    await web.open(`<!doctype html><style>
      .box { position: relative; height: 40px; overflow: hidden }</style>
      <div class=box><button id=gone style="position: absolute; top: 60px">A</button></div>
      <div class=box><p id=half style="margin: 0; height: 50px">B</p></div>
      <div style="height: 1px; overflow: hidden"><button id=free style="position: absolute; top: 200px">C</button></div>`);
    expect(await inspect('#gone')).toMatch(
      /Out of sight: it is cut off by div.box \[e\d+\]\n {2}.box \{ height: 40px; overflow: hidden \} .*:2/,
    );
    expect(await inspect('#half')).toMatch(
      /It is cut off, 10 px at the bottom, by div.box \[e\d+\]\n {2}.box \{ overflow: hidden \} .*:2/,
    );
    expect(await inspect('#free')).toContain('clicks reach it.\nIts containing block is the page');
  });

  it('names the containing block and the stacking context, with the property that makes each', async () => {
    await web.open(`<!doctype html><style>
      .panel { transform: translateX(1px) }
      header { opacity: 0.99 }
      main { position: relative; height: 90px; background: white }</style>
      <div class=panel><p id=toast style="position: fixed; top: 300px">A</p></div>
      <header><nav style="isolation: isolate"><b id=menu style="position: absolute; z-index: 9999">B</b></nav></header><main></main>
      <div id=wrap style="overflow: hidden"><h2 style="position: sticky; top: 0">C</h2></div>`);
    expect(await inspect('#toast')).toMatch(
      /fixed not to the viewport, but to div.panel \[e\d+\]\n {2}.panel \{ transform: translateX\(1px\) \} .*:2/,
    );
    expect(await inspect('#menu')).toMatch(
      /covered by main[^]*z-index of 9999 counts only within the stacking context of header "B" \[e\d+\]\n {2}header \{ opacity: 0.99 \} .*:3/,
    );
    expect(await inspect('h2')).toContain('It sticks only as this scrolls: div#wrap');
  });

  it.each([
    [
      'a wide box',
      '<div><div class=wide><p>Text</p></div></div>',
      /because of div.wide \[e\d+\] \(2000 px wide\)\n {2}.wide \{ width: 2000px \}/,
    ],
    ['a long word', `<div><p id=word>${'w'.repeat(400)}</p></div>`, /because of text that does not wrap in p#word/],
    [
      'a box that stretches its parent',
      '<div style="float: left"><div class=wide>Text</div></div>',
      /because of div.wide/,
    ],
  ])('says that %s makes the page scroll sideways', async (_name, html, expected) => {
    const harmless =
      '<div style="overflow: auto"><p style="width: 9000px">A</p></div><p style="position: fixed; width: 9000px">B</p>';
    await web.open(`<!doctype html><style>.wide { width: 2000px }</style>${harmless}${html}`);
    expect(await inspect()).toMatch(expected);
    expect(await inspect('body')).toMatch(expected);
    expect(await inspect('div')).toMatch(/It scrolls sideways by \d+ px, because of p /);
  });

  it('says why a declaration has no effect', async () => {
    const cases = [
      ['span', 'width: 9px', 'display is inline'],
      ['p', 'z-index: 5', 'position is static'],
      ['p', 'justify-content: center', 'display is block'],
      ['p', 'flex: 1', "its parent's display is block"],
      ['p', 'height: 50%', "its parent's height is auto"],
      ['p', 'text-overflow: ellipsis', 'overflow is visible'],
      ['p', 'color: var(--brand)', '--brand is not set'],
      ['p', 'position: sticky', 'top, bottom, left and right are all auto'],
      ['p', 'max-width: 5px; width: 9px', 'max-width is smaller'],
    ];
    await web.open(`<!doctype html>${cases.map(([tag, style], at) => `<${tag} id=c${at} style="${style}">x</${tag}>`).join('')}
      <div style="display: flex; --set: red"><img id=fine style="z-index: 1; flex: 1; width: 9px; color: var(--set); margin: var(--no, 0)"></div>`);
    for (const [at, [, style, reason]] of cases.entries())
      expect(await inspect(`#c${at}`)).toContain(`${style} (no effect: ${reason})`);
    expect(await inspect('#fine')).not.toContain('no effect');
  });
});

describe('a page without a framework', () => {
  const HTML = `<!doctype html><style>* { box-sizing: border-box }</style>
<ul>
  <li>One
  <li>Two
</ul>
<table><tr><td>A</td>
  <td>A</td></tr></table>
<template id=row><p><b class=price></b></p></template>
<script src=app.js></script>`;
  const SCRIPT = `const toast = document.createElement('div');
toast.className = 'toast';
const tag = ['l', 'i'].join('');
document.querySelector('ul').append(document.createElement(tag));
document.body.append(toast, row.content.cloneNode(true));
document.body.insertAdjacentHTML('beforeend', \`
  <a class="more" href="/\${tag}">More</a>\`);`;

  it('gives the markup or the script that made an element, or says that neither is known', async () => {
    fs.writeFileSync(path.join(web.workspace, 'index.html'), HTML);
    fs.writeFileSync(path.join(web.workspace, 'app.js'), SCRIPT);
    Object.assign(web.site.routes, { '/index.html': HTML, '/app.js': SCRIPT });
    await web.text('navigate', { url: web.site.url('/index.html') });
    const origin = async (selector, index = 0) => (await inspect(selector, { index })).split('\n')[1];
    expect(await origin('li', 1)).toBe('Markup: index.html:4  <li>Two');
    expect(await origin('td', 1)).toMatch(/^Markup: index.html:7 /);
    expect(await origin('.price')).toMatch(/^Markup: index.html:8 /);
    expect(await origin('.toast')).toMatch(/^Probably made by the script at app.js:1\b/);
    expect(await origin('.more')).toMatch(/^Probably made by the script at app.js:7 /);
    expect(await origin('li', 2)).toBe('Its source is not known.');
    expect((await web.data('inspect', { selector: 'li', index: 2 })).source).toBeUndefined();
    expect(await inspect()).toMatch(/^No components were found/);
    expect(await web.failure('inspect', { properties: ['color'] })).toContain('Give a selector');
  });
});
