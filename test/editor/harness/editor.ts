import { setTimeout as sleep } from 'node:timers/promises';
import type { Frame, Page } from 'playwright-core';
import type * as VSCode from 'vscode';
import type { Settings } from '../../../scripts/setup/profile';
import type { Bridge } from './bridge';

/** Generous, because a loaded machine is slow; nothing waits this long unless it fails. */
export const TIMEOUT_MS = 90_000;

const THEMES = {
  dark: { name: 'Dark Modern', className: 'vs-dark' },
  light: { name: 'Light Modern', className: 'vs' },
  'high-contrast': { name: 'Default High Contrast', className: 'hc-black' },
  'high-contrast-light': { name: 'Default High Contrast Light', className: 'hc-light' },
};

export interface ToolResult {
  text: string;
  images: { mimeType: string; base64: string }[];
}

/** A running VS Code window: its API through `evaluate`, and what a person sees through `page`. */
export class Editor {
  constructor(
    readonly page: Page,
    /** The open folder: a temporary copy, which tests may change. */
    readonly workspace: string,
    private readonly bridge: Bridge,
    readonly close: () => Promise<void>,
  ) {}

  /** Runs a function in the extension host. It cannot see the test's variables; `arg` and the result travel as JSON. */
  evaluate<Result, Arg = undefined>(
    action: (vscode: typeof VSCode, arg: Arg) => Result | PromiseLike<Result>,
    arg?: Arg,
  ): Promise<Result> {
    return this.bridge.call(action.toString(), arg) as Promise<Result>;
  }

  command<Result = unknown>(id: string, ...args: unknown[]): Promise<Result> {
    return this.evaluate((vscode, call) => vscode.commands.executeCommand<Result>(call.id, ...call.args), { id, args });
  }

  /** Calls a language-model tool, or an MCP tool through VS Code's own client. Confirmations appear in `page`. */
  invokeTool(name: string, input: object = {}): Promise<ToolResult> {
    return this.evaluate(
      async (vscode, call) => {
        const { content } = await vscode.lm.invokeTool(call.name, {
          input: call.input,
          toolInvocationToken: undefined,
        });
        const texts = content.filter((part) => part instanceof vscode.LanguageModelTextPart);
        const images = content.filter((part) => part instanceof vscode.LanguageModelDataPart);
        return {
          text: texts.map((part) => part.value).join('\n'),
          images: images.map(({ mimeType, data }) => ({ mimeType, base64: Buffer.from(data).toString('base64') })),
        };
      },
      { name, input },
    );
  }

  /** Changes user or machine settings; null restores the default. */
  updateSettings(settings: Settings): Promise<void> {
    return this.evaluate(async (vscode, values) => {
      for (const [key, value] of Object.entries(values)) {
        await vscode.workspace.getConfiguration().update(key, value ?? undefined, vscode.ConfigurationTarget.Global);
      }
    }, settings);
  }

  /** Picks a command in the Command Palette by its whole title, such as "Web Debug: Show Console". */
  async palette(title: string): Promise<void> {
    await this.command('workbench.action.quickOpen', `>${title}`);
    await this.page.locator('.quick-input-list .label-name').getByText(title, { exact: true }).first().click();
  }

  /** Waits for the webview that shows an element matching `selector`. */
  async webview(selector: string, timeout = TIMEOUT_MS): Promise<Frame> {
    for (const deadline = Date.now() + timeout; Date.now() < deadline; await sleep(100)) {
      // A webview's content is two frames deep, and frames come and go while we look.
      for (const frame of this.page.frames().filter((candidate) => candidate.parentFrame()?.parentFrame())) {
        const shown = frame.locator(selector).filter({ visible: true });
        if (await shown.count().catch(() => 0)) return frame;
      }
    }
    throw new Error(`No webview showed ${selector} within ${timeout} ms.`);
  }

  screenshot(file: string): Promise<Buffer> {
    return this.page.screenshot({ path: file });
  }

  async setTheme(theme: keyof typeof THEMES): Promise<void> {
    const { name, className } = THEMES[theme];
    await this.updateSettings({ 'workbench.colorTheme': name });
    await this.page.locator(`.monaco-workbench.${className}`).waitFor();
  }

  /** Reloads the window, which also starts a new extension host. */
  async reloadWindow(): Promise<void> {
    const reload = () =>
      this.evaluate((vscode) => void setTimeout(() => vscode.commands.executeCommand('workbench.action.reloadWindow')));
    await this.bridge.connectAfter(reload, TIMEOUT_MS);
  }
}
