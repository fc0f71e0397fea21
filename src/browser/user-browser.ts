import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { sleep } from '../base/async';
import { ToolError, messageOf } from '../base/errors';
import type { Logger } from '../base/log';
import { isAlive } from '../base/process';
import { chosenDataFolder, dataFolderOf, isInUse, refuseUndebuggable } from './data-folders';
import { browserEnvironment, findBrowser, withUtf8Locale } from './find';
import type { BrowserOptions } from './link';

const EXIT_TIMEOUT_MS = 15_000;

/** The user's everyday browser on this machine. Once started it is theirs, and outlives us. */
export class UserBrowser {
  static find(options: BrowserOptions): UserBrowser {
    const program = findBrowser(options.executablePath);
    return new UserBrowser(options, program, chosenDataFolder(options.args) ?? dataFolderOf(program));
  }

  private constructor(
    private readonly options: BrowserOptions,
    private readonly program: string,
    private readonly folder: string,
  ) {}

  isRunning(): Promise<boolean> {
    return isInUse(this.folder);
  }

  async start(extra: string[], log: Logger): Promise<void> {
    const { headless, args } = this.options;
    const mode = [...(headless ? ['--headless'] : []), ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])];
    log.info(`Starting your browser, ${this.program}`);
    const child = spawn(this.program, [...extra, ...mode, ...args], {
      detached: true,
      stdio: 'ignore',
      env: withUtf8Locale(browserEnvironment()),
    });
    child.unref();
    await once(child, 'spawn').catch((error: unknown) => {
      throw new ToolError(
        'E_DRIVER_UNAVAILABLE',
        `${this.program} did not start: ${messageOf(error)}`,
        'Start it yourself.',
      );
    });
  }

  /** Asks it to quit, never by force, and starts it again with its tabs and a debugging port. */
  async restart(port: string, log: Logger): Promise<void> {
    await refuseUndebuggable(this.folder);
    if (await this.isRunning()) {
      const lockFile = path.join(this.folder, 'SingletonLock');
      const lock = await fs.readlink(lockFile).catch(() => '');
      const pid = lock.startsWith(`${os.hostname()}-`) ? Number(lock.split('-').at(-1)) : 0;
      const stays = new ToolError(
        'E_DRIVER_UNAVAILABLE',
        'Your browser could not be asked to quit',
        'Close it, and call again.',
      );
      if (!isAlive(pid)) throw stays;
      process.kill(pid, 'SIGTERM');
      for (
        const deadline = Date.now() + EXIT_TIMEOUT_MS;
        isAlive(pid) && (await fs.readlink(lockFile).catch(() => '')) === lock;
        await sleep(50)
      ) {
        if (Date.now() > deadline) throw stays;
      }
    }
    await this.start([`--remote-debugging-port=${port}`, '--restore-last-session'], log);
  }
}
