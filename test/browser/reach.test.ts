import { describe, expect, test } from 'vitest';
import { useEngine } from '../support/engine';

const t = useEngine();
const BUTTON = (style = '') => `<button id=go style="${style}" onclick="this.textContent = 'Done'">Go</button>`;
const inBox = (style, inner) => `<div id=box style="position:relative;height:40px;${style}">${inner}</div>`;
const BELOW = BUTTON('position:absolute;top:60px');
const SPACER = '<div style="height:3000px"></div>';

describe('what a mouse cannot reach', () => {
  test.each([
    ['overflow: hidden', inBox('overflow:hidden', BELOW)],
    ['overflow: clip', inBox('overflow:clip', BELOW)],
    ['contain: paint', inBox('contain:paint', BELOW)],
    ['a carousel', inBox('overflow:hidden;width:200px', BUTTON('transform:translateX(-300px)'))],
    ['one axis', inBox('overflow:hidden auto;width:200px', BUTTON('margin-left:300px') + SPACER)],
    ['a transformed box', inBox('overflow:hidden;transform:scale(1)', BUTTON('position:fixed;top:60px'))],
    [
      'a scroller that is cut off',
      inBox('overflow:hidden', `<div style="margin-top:60px;height:30px;overflow:auto">${BUTTON()}${SPACER}</div>`),
    ],
  ])('is clipped by %s', async (_, html) => {
    await t.open(html);
    expect(await t.text('read_page')).toMatch(/button "Go" \[e\d+\] clipped/);
    expect(await t.failure('click', { selector: '#go' })).toContain('is clipped away by div#box');
    expect(await t.failure('mouse_action', { action: 'scroll', selector: '#go' })).toContain('clipped away by div#box');
    expect((await t.data('query_dom', { selector: '#go' })).elements).toMatchObject([
      { visible: false, states: 'clipped' },
    ]);
    expect(await t.evaluate('box.scrollTop + box.scrollLeft')).toBe(0);
  });

  test.each([
    ['in a scroller', inBox('overflow:auto', BELOW)],
    [
      'in the scroller of an app shell',
      inBox('overflow:hidden', `<div style="height:40px;overflow:auto">${SPACER}${BUTTON()}</div>`),
    ],
    ['fixed', inBox('overflow:hidden;height:0', BUTTON('position:fixed;top:60px'))],
    ['absolute, past a static box', inBox('overflow:hidden;position:static', BELOW)],
    ['half shown, below the fold', SPACER + inBox('overflow:hidden', BUTTON('position:absolute;top:30px') + SPACER)],
  ])('a button that is %s is clicked', async (name, html) => {
    await t.open(html);
    expect(await t.text('read_page')).toMatch(/button "Go" \[e\d+\]$/m);
    expect(await t.text('click', { selector: '#go' })).toContain('"Done"');
    if (name.startsWith('half')) expect(await t.evaluate('box.scrollTop')).toBe(0);
  });

  test('a box that scrolls from a wheel listener is scrolled by the wheel', async () => {
    await t.open(
      `${inBox('overflow:hidden', SPACER + BUTTON())}<script>box.onwheel = (e) => { box.scrollTop += e.deltaY }</script>`,
    );
    expect(await t.text('click', { selector: '#go' })).toContain('"Done"');
  });

  test.each([
    [`<body style="overflow:hidden">${SPACER}${BUTTON()}`, 'overflow: hidden on body keeps from scrolling'],
    [inBox('clip-path:inset(0)', BELOW), 'is clipped away by div#box'],
    [`<div id=form inert>${BUTTON()}</div>`, 'is inert, inside div#form'],
  ])('%s is refused', async (html, reason) => {
    await t.open(html);
    expect(await t.failure('click', { selector: '#go' })).toContain(reason);
    expect(await t.evaluate('scrollY')).toBe(0);
  });

  test('inert controls are marked, and a change to that is reported', async () => {
    await t.open(
      `<button id=on onclick="go.inert = false">On</button><button id=go inert>Go</button><input id=i inert>`,
    );
    expect(await t.text('read_page')).toMatch(/button "Go" \[e\d+\] inert/);
    expect(await t.text('click', { selector: '#on' })).toMatch(/~ button "Go" \[e\d+\] \(was inert\)/);
  });
});
