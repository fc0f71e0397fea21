import fs from 'node:fs/promises';
import * as z from 'zod';
import { within } from '../../base/async';
import { ToolError, messageOf } from '../../base/errors';
import { PRODUCT_NAME, productVersion } from '../../base/product';
import { clip, lines } from '../../base/text';
import type { Browser } from '../../browser/browser';
import { driverOf } from '../../browser/link';
import { crashError, type Tab } from '../../browser/tab';
import { dialogError } from '../../page/operation';
import { defineTool, type ToolContext } from '../definition';
import { healthWarnings } from './health-warnings';
import { timeout } from '../schema';

const CONNECT_TIMEOUT_MS = { launch: 30_000, attach: 10_000, extension: 10_000 };
const ANSWER_TIMEOUT_MS = 5000;

interface Hop {
  hop: string;
  state: 'ok' | 'broken' | 'not checked';
  detail?: string;
}

async function timed<T>(who: string, remedy: string, question: Promise<T>): Promise<{ answer: T; took: string }> {
  const started = performance.now();
  const answer = await within(ANSWER_TIMEOUT_MS, question);
  if (answer) return { answer, took: `answered in ${Math.ceil(performance.now() - started)} ms` };
  throw new ToolError('E_TIMEOUT', `${who} did not answer within ${ANSWER_TIMEOUT_MS / 1000} s`, remedy);
}

async function checkTab(tab: Tab): Promise<string> {
  if (tab.crashed) throw crashError(tab);
  if (tab.dialog) throw dialogError(tab.dialog);
  if (tab.pause) return 'is paused in the debugger';
  const question = tab.session.send('Runtime.evaluate', { expression: '0' });
  return (await timed(`Tab ${tab.id}`, 'It may be frozen. Reload it with navigate.', question)).took;
}

async function checkPage(browser: Browser, { services, caller, sites }: ToolContext): Promise<string | undefined> {
  const tab = services.tabs.current(caller);
  if (tab) return `tab ${tab.id}${sites.mayRead(tab.url) ? ` at ${clip(tab.url, 120)}` : ''} ${await checkTab(tab)}`;
  // No window may appear in the user's browser for a check.
  if (!browser.link.owned) return undefined;
  const blank = await browser.openTab({ background: true });
  return `a blank page ${await checkTab(blank).finally(() => services.tabs.close(blank.id))}`;
}

/** The hops in order. Each returns what it found, or nothing if there was nothing to check, and throws if it is broken. */
function hopsOf(context: ToolContext): Record<string, () => Promise<string | undefined>> {
  const { browsers, outputFolder } = context.services;
  let browser: Browser;
  return {
    async host() {
      await fs.mkdir(outputFolder, { recursive: true });
      await fs.access(outputFolder, fs.constants.W_OK);
      return `${PRODUCT_NAME} ${productVersion()}, Node ${process.versions.node} on ${process.platform}, output in ${outputFolder}`;
    },
    async driver() {
      const connected = await within(CONNECT_TIMEOUT_MS[driverOf(browsers.options)], browsers.connect());
      if (connected) return (browser = connected).link.description;
      throw browsers.waitingFor ?? new ToolError('E_TIMEOUT', 'The browser is still starting', 'Check again.');
    },
    async browser() {
      const question = browser.link.connection.root.send('Browser.getVersion');
      const { answer, took } = await timed('The browser', 'Close it, then call navigate.', question);
      return `${answer.product} ${took}`;
    },
    page: () => checkPage(browser, context),
  };
}

export const healthCheck = defineTool({
  name: 'health_check',
  title: 'Check Health',
  toolset: 'devtools',
  description: 'Check each hop from this server to the page, and say which is broken.',
  // Listed because Gemini refuses a tool without properties.
  schema: z.object({ timeout }),
  readOnly: true,
  announce: () => 'Checking the way to the page',
  defaultTimeout: () => 50_000,
  async run(_args, context) {
    const hops: Hop[] = [];
    let broken: string | undefined;
    for (const [hop, check] of Object.entries(hopsOf(context))) {
      try {
        const detail = broken ? undefined : await check();
        hops.push({
          hop,
          state: detail ? 'ok' : 'not checked',
          detail: detail ?? (broken ? undefined : 'you have no tab yet'),
        });
      } catch (error) {
        broken = hop;
        hops.push({ hop, state: 'broken', detail: messageOf(error) });
      }
    }
    const { browsers, tabs } = context.services;
    const { browser } = browsers;
    const warnings = browser ? await healthWarnings(browser, tabs.current(context.caller), browsers.options.args) : [];
    const printed = broken ? browser?.link.launched?.printed() : undefined;
    return { healthy: !broken, broken, hops, warnings, browser_stderr: printed?.length ? printed : undefined };
  },
  render: ({ broken, hops, warnings, browser_stderr }) =>
    lines(
      broken ? `Broken at the ${broken}.` : 'Healthy.',
      ...hops.map(({ hop, state, detail }) => `${hop}: ${state}${detail ? `, ${detail}` : ''}`),
      ...warnings.map((warning) => `Note: ${warning}`),
      browser_stderr && lines('The browser last printed:', ...browser_stderr.map((line) => `  ${line}`)),
    ),
});
