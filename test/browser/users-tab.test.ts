import { beforeEach, expect, test } from 'vitest';
import { CHAT, USER } from '../../src/panels/callers';
import { as } from '../support/browsers';
import { useEngine } from '../support/engine';

const web = useEngine(
  {},
  { '/': '<title>Mine</title><h1>My cart</h1><script>missing()</script>', '/other': '<h1>Other</h1>' },
);
const person = { caller: USER };
let tab;

beforeEach(async () => {
  await web.text('tabs', { action: 'close_mine' }, person);
  await web.text('navigate', { url: web.site.url('/') }, person);
  tab = web.runtime.tabs.current(USER);
});

test("an agent that starts with a list reads the user's, and its navigation and mocks leave that page alone", async () => {
  const agent = as('lister');
  expect(await web.text('page_errors', {}, agent)).toMatch(/missing is not defined[^]*Give tab_id=/);
  await web.text('page_log', { command: 'clear' }, agent);
  await web.text('page_monitor', { command: 'mock', url: '/other', response: { body: 'Mocked' } }, agent);
  await web.text('navigate', { url: web.site.url('/other') }, agent);
  expect(await web.text('read_page', {}, agent)).toContain('Mocked');
  expect(tab.url).toBe(web.site.url('/'));
  await web.text('navigate', { url: web.site.url('/other') }, person);
  expect(await web.text('read_page', {}, person)).toContain('Other');
});

test("an agent that starts by reading the page is given the user's, and told so once", async () => {
  const tool = 'read_page';
  const first = await web.text(tool, {}, as(tool));
  expect(first).toContain('My cart');
  expect(first).toContain(`The user has ${web.site.url('/')} open in tab ${tab.id}, which is now your current tab.`);
  expect(await web.text('read_page', {}, as(tool))).not.toContain('The user has');

  await web.text('tabs', { action: 'close_mine' }, as(tool));
  web.runtime.release(as(tool).caller);
  expect(await web.text('read_page', {}, person)).toContain('My cart');
});

test("an agent that starts by setting up or navigating gets its own tab, and is told of the user's", async () => {
  const agent = as('navigator');
  const { users_tab: told } = await web.data('emulate', { color_scheme: 'dark' }, agent);
  expect(told).toEqual({ tab_id: tab.id, url: web.site.url('/'), current: false });
  expect(await web.text('navigate', { url: web.site.url('/other') }, agent)).not.toContain('The user has');
  expect(tab.url).toBe(web.site.url('/'));

  await web.text('tabs', { action: 'close_mine' }, agent);
  expect(await web.failure('read_page', {}, agent)).toMatch(/^E_SESSION_EXPIRED/);
});

test("an agent that was given the user's page is given the next one when that closes", async () => {
  await web.text('read_page', {}, as('follower'));
  await web.text('tabs', { action: 'close_mine' }, person);
  await web.text('navigate', { url: web.site.url('/other') }, person);
  expect(await web.text('read_page', {}, as('follower'))).toMatch(/Other[^]*now your current tab/);
});

test("an agent that starts by closing its tab leaves the user's open", async () => {
  expect(await web.failure('tabs', { action: 'close' }, as('tidy'))).toContain(`open in tab ${tab.id}. Give tab_id=`);
  expect(tab.isClosed).toBe(false);
});

test("an isolated session is never given the user's page, and chat is not told of its own", async () => {
  await web.text('session', { action: 'open', name: 'guest', isolated: true }, as('guest'));
  expect(await web.failure('read_page', {}, as('guest'))).toMatch(/^E_NO_TAB/);
  expect(await web.text('read_page', {}, { caller: CHAT })).not.toContain('The user has');
});
