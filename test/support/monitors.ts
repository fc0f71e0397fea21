import { expect } from 'vitest';
import { renderProblems } from '../../src/actions/problem-lines';
import { watchProblems } from '../../src/actions/problems';

const POLL = { timeout: 30_000, interval: 25 };

/** Calls a tool until its text matches, and returns that text. */
export async function textOnceItHas(web, tool, expected, args = {}) {
  let text;
  await expect.poll(async () => (text = await web.text(tool, args)), POLL).toMatch(expected);
  return text;
}

/** Lists a tool's entries until one passes the test, and returns that one. */
export async function entryOnce(web, tool, test) {
  let entry;
  await expect.poll(async () => (entry = (await web.data(tool)).data.findLast(test)), POLL).toBeDefined();
  return entry;
}

/** What an action's result would say about running this code, once it matches. */
export async function problemsOf(web, code, expected) {
  const gather = watchProblems(web.runtime, web.runtime.tabs.current(web.caller));
  await web.evaluate(code);
  let text;
  const read = async () => (text = renderProblems(await gather(new AbortController().signal)).join('\n'));
  await expect.poll(read, POLL).toMatch(expected);
  return text;
}
