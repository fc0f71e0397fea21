import { randomUUID } from 'node:crypto';
import { chromium, type Page } from 'playwright-core';
import { ensureBrowser } from '../../../scripts/setup/browser';
import { startCodeServer } from '../../../scripts/setup/code-server';
import { startDesktop, type DesktopOptions } from '../../../scripts/setup/desktop';
import type { Command } from '../../../scripts/setup/processes';
import { LOOPBACK_ONLY_ARGS } from './offline';

export interface WorkbenchOptions extends DesktopOptions {
  codeServer?: Command;
  viewport: { width: number; height: number };
  /** Registers a step of closing down. The last one registered runs first. */
  defer(cleanUp: () => unknown): void;
}

export async function openCodeServer({ viewport, defer, ...options }: WorkbenchOptions): Promise<Page> {
  const password = randomUUID();
  const { service, url } = await startCodeServer({ ...options, password });
  defer(() => service.stop());
  const browser = await chromium.launch({ executablePath: await ensureBrowser(), args: LOOPBACK_ONLY_ARGS });
  defer(() => browser.close());
  const page = await browser.newPage({ viewport, permissions: ['clipboard-read', 'clipboard-write'] });
  await page.request.post(`${url}login`, { form: { password }, maxRedirects: 0 });
  await page.goto(url, { waitUntil: 'commit' });
  return page;
}

export async function openDesktop({ viewport, defer, ...options }: WorkbenchOptions): Promise<Page> {
  const args = ['--remote-debugging-port=0', '--use-inmemory-secretstorage', ...LOOPBACK_ONLY_ARGS];
  const service = await startDesktop({ ...options, args });
  defer(() => service.stop());
  const browser = await chromium.connectOverCDP(await service.printed(/DevTools listening on (\S+)\s/));
  defer(() => browser.close());
  const [context] = browser.contexts();
  if (!context) throw new Error(`VS Code has no window.\n${service.output()}`);
  const page = context.pages()[0] ?? (await context.waitForEvent('page'));
  await page.setViewportSize(viewport);
  return page;
}
