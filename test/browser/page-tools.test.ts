import { expect, test } from 'vitest';
import { Approvals } from '../../src/tools/sites';
import { useEngine } from '../support/engine';

const SHOP = `<h1>Shop</h1><form toolname="search" tooldescription="Finds products"><input name="q" aria-label="Query"><button>Find</button></form><script>
const offer = (name, execute, more, options) => document.modelContext.registerTool({ name, description: 'Does ' + name, execute, ...more }, options);
offer('add', ({ item }) => {
  if (item === 'none') throw new Error('No such item');
  document.body.insertAdjacentHTML('beforeend', '<p>In the cart: ' + item);
  return { content: [{ type: 'text', text: 'Added' }] };
}, { inputSchema: { type: 'object', properties: { item: { type: 'string' } }, required: ['item'] } });
offer('refuse', () => ({ isError: true, content: [{ type: 'text', text: 'Closed today' }] }));
offer('hang', () => new Promise(() => {}));
offer('ask', () => confirm('Sure?'));
const once = new AbortController();
offer('once', () => void setTimeout(() => once.abort()), {}, { signal: once.signal });
</script>`;
const web = useEngine();
const call = (name, input) => ({ name, arguments: input });

test('tools are announced, listed with their line, and called with a report', async () => {
  expect(await web.open(SHOP)).toMatch(/The page offers tools: .*"add"/);
  expect(await web.text('page_tools')).toMatch(
    /add \(\S+:2:\d+\): "Does add"\n {2}\{"type":"object".*"required":\["item"\]\}/,
  );
  expect(await web.text('page_tools', call('add', { item: 'tea' }))).toBe(
    'Called "add".\n+ "In the cart: tea"\nIt returned: Added',
  );
});

test('bad calls and failing tools are errors', async () => {
  expect(await web.failure('page_tools', call('buy'))).toMatch(/E_NOT_FOUND.*It offers .*"add"/);
  expect(await web.failure('page_tools', call('add'))).toMatch(/E_INVALID_ARGS: "add" needs item/);
  expect(await web.failure('page_tools', call('add', { item: 'none' }))).toMatch(
    /Error: No such item.*\n {2}at \S+:4:/,
  );
  expect(await web.failure('page_tools', call('refuse'))).toContain('failed: Closed today');
});

test('no tool makes the call hang', async () => {
  expect(await web.text('page_tools', { name: 'hang', timeout: 2000 })).toContain('It is still running');
  expect(await web.text('page_tools', call('search', { q: 'tea' }))).toContain(
    'It filled its form, and did not submit it',
  );
  expect(await web.evaluate('document.forms[0].q.value')).toBe('tea');
  expect(await web.text('page_tools', call('ask'))).toContain('A dialog is open');
  await web.text('handle_dialog', { action: 'dismiss' });
});

test('the list follows the page', async () => {
  await web.open(SHOP);
  await web.text('page_tools', call('once'));
  await expect.poll(() => web.text('page_tools')).not.toContain('once');
  await web.open('<p>Plain');
  expect(await web.text('page_tools')).toBe('The page offers 0 tools.');
  await web.text('navigate', { action: 'back' });
  await expect.poll(() => web.text('page_tools')).toContain('Does add');
  await web.text('navigate', { url: web.site.remoteUrl(web.site.add('<p>Not secure')) });
  expect(await web.text('page_tools')).toContain('This page has no WebMCP');
});

test('outside this machine, a call needs approval', async () => {
  const chat = { approvals: new Approvals() };
  await web.text('navigate', { url: web.site.remoteUrl(web.site.add('<p>Remote')) });
  expect(await web.text('page_tools', {}, chat)).toContain('WebMCP');
  expect(await web.failure('page_tools', call('add'), chat)).toMatch(/^E_DENIED: The user has not approved/);
});
