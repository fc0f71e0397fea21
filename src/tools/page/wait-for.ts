import * as z from 'zod';
import { renderUnreported } from '../../actions/problem-lines';
import { takeUnreported } from '../../actions/unreported';
import { ToolError, hasCode, invalidArgs } from '../../base/errors';
import { addressPattern } from '../../base/pattern';
import { clip, lines, quote } from '../../base/text';
import { findAll, parseSelector, retry, wasReplaced, type Found, type Target } from '../../page/locate';
import type { Operation } from '../../page/operation';
import { refOf } from '../../page/refs';
import { definePageTool } from '../definition';
import { DEFAULT_TIMEOUT_MS } from '../execution';
import { MAX_TIMEOUT_MS, timeout } from '../schema';
import { selector, selectorType } from './arguments';

const part = z.string().min(1).max(1000).optional();
const schema = z.object({
  selector: selector.optional(),
  selector_type: selectorType,
  state: z.enum(['visible', 'hidden', 'attached', 'detached']).default('visible'),
  text: part,
  url: part.describe("Part of the page's URL"),
  request: part.describe('URL part; counts from your last action'),
  ms: z.number().min(0).max(MAX_TIMEOUT_MS).optional(),
  timeout,
});
type State = z.output<typeof schema>['state'];

const NONE: Found = { count: 0, elements: [] };

const timedOut = (what: string, now: string) =>
  new ToolError('E_TIMEOUT', `Timed out waiting for ${what}: ${now}`, 'Call read_page or page_errors to see why.');

async function waitForElement(op: Operation, target: Target, state: State, what: string): Promise<Found> {
  const wantsItGone = state === 'hidden' || state === 'detached';
  return retry(op, Infinity, async () => {
    const found = await findAll(op, target, 1).catch((error: unknown) => {
      // A removed element satisfies this wait, and a page that is navigating is checked again.
      if (wasReplaced(error, target)) return undefined;
      if (hasCode(error, 'E_STALE_REF') && wantsItGone) return NONE;
      throw error;
    });
    if (!found) return timedOut(what, 'the page keeps navigating');
    const present = state === 'attached' || state === 'detached' ? found.count > 0 : found.seen === true;
    if (present !== wantsItGone) return found;
    return timedOut(
      what,
      found.seen ? 'it is still visible' : found.count ? 'it is there, but hidden' : 'nothing matches',
    );
  });
}

async function waitForUrl(op: Operation, pattern: string): Promise<void> {
  const matches = addressPattern(pattern, 'url');
  op.explainTimeout = () => timedOut(`the URL ${quote(pattern)}`, `it is ${clip(op.tab.url, 300)}`);
  await op.until(() => matches(op.tab.url), [op.tab.frames.changed]);
}

async function waitForRequest(op: Operation, pattern: string) {
  const matches = addressPattern(pattern, 'request');
  const traffic = op.tab.state.traffic;
  const since = traffic.actionStartedAt;
  const answer = () => traffic.answered.findLast(({ url, startedAt }) => startedAt >= since && matches(url));
  op.explainTimeout = () => timedOut(`a request to ${quote(pattern)}`, 'none was answered');
  await op.until(answer, [traffic.changed]);
  const { method, url, status, failure } = answer() ?? {};
  return { method, url, status, failure };
}

export const waitFor = definePageTool({
  name: 'wait_for',
  title: 'Wait',
  toolset: 'core',
  description:
    'Wait for an element or text to reach a state, for the URL, for a response, or for ms. Actions already wait for what they start.',
  schema,
  tab: 'read',
  readOnly: true,
  check({ selector, text, url, request, ms, timeout }) {
    if ((selector ?? text ?? url ?? request ?? ms) === undefined)
      throw invalidArgs('There is nothing to wait for', 'Give selector, text, url, request or ms.');
    if (ms !== undefined && timeout !== undefined && ms >= timeout)
      throw invalidArgs('ms is not shorter than timeout', 'Leave timeout out.');
  },
  announce: ({ selector, text, url, request, ms }) => `Waiting for ${selector ?? text ?? url ?? request ?? `${ms} ms`}`,
  defaultTimeout: ({ ms = 0 }) => DEFAULT_TIMEOUT_MS + ms,
  async run(args, context) {
    const { op } = context;
    const { selector, state, text, url, ms } = args;
    const started = performance.now();
    if (url !== undefined) await waitForUrl(op, url);
    const request = args.request === undefined ? undefined : await waitForRequest(op, args.request);
    let found: Found | undefined;
    const textTarget = { selector: `text=${text}`, selector_type: 'text' as const };
    const target = selector === undefined ? text && textTarget : { ...args, selector, containing: text };
    const what = [selector, text && `the text ${quote(text, 100)}`].filter(Boolean).join(' with ');
    if (target) found = await waitForElement(op, target, state, `${what} to be ${state}`);
    if (ms) await op.sleep(ms);
    const element = found?.firstVisible ?? found?.elements[0];
    return {
      url: op.tab.url,
      selector,
      selector_type: selector === undefined ? undefined : parseSelector({ ...args, selector }).kind,
      state,
      found: true,
      ref: element && refOf(op.tab, element),
      request,
      met: [url && `the URL is ${clip(op.tab.url, 300)}`, target && `${what} is ${state}`].filter(
        (one) => typeof one === 'string',
      ),
      waited_ms: Math.round(performance.now() - started),
      problems: op.sites.mayRead(op.tab.frames.main.siteUrl) ? await takeUnreported(context) : undefined,
    };
  },
  render({ met, request, ref, waited_ms, problems }) {
    const facts = [
      request && `${request.method} ${clip(request.url ?? '', 300)} gave ${request.status ?? request.failure}`,
      ...met,
    ].filter(Boolean);
    const done = facts.length
      ? `After ${waited_ms} ms, ${facts.join(' and ')}${ref ? ` [${ref}]` : ''}.`
      : `Waited ${waited_ms} ms.`;
    return lines(done, ...renderUnreported(problems));
  },
});
