import { existsSync, readFileSync } from 'node:fs';
import { browserLocations } from '../../src/browser/find';
import { aptInstall } from './apt';
import { ensureCached } from './cache';
import { isRoot } from './machine';
import { run } from './processes';

/** Finds or installs a browser, and exports it as CHROME_PATH to everything started later. */
export async function ensureBrowser(): Promise<string> {
  const chosen = process.env.CHROME_PATH;
  if (chosen && !existsSync(chosen)) {
    throw new Error(`CHROME_PATH names ${chosen}, which does not exist. Correct it, or unset it.`);
  }
  return (process.env.CHROME_PATH = chosen || findInstalled() || (await install()));
}

const findInstalled = () => browserLocations().find((file) => existsSync(file));

async function install(): Promise<string> {
  try {
    const program = await (isRoot && isDebian() ? installWithApt() : download());
    // A download brings no system libraries, and this names any that is missing.
    if (process.platform === 'linux') await run([program, '--version'], { quiet: true });
    return program;
  } catch (error) {
    throw new Error(
      `No browser could be installed: ${(error as Error).message}\n` +
        'Install Chrome or Chromium, or set CHROME_PATH to a Chrome, Chromium, Edge or Brave program.',
    );
  }
}

// Not its derivatives: Ubuntu's chromium package only points to a snap.
const isDebian = () => existsSync('/etc/os-release') && /^ID=debian$/m.test(readFileSync('/etc/os-release', 'utf8'));

async function installWithApt(): Promise<string> {
  await aptInstall('chromium', 'fonts-liberation', 'fonts-noto-color-emoji', 'fonts-wqy-microhei');
  return '/usr/bin/chromium';
}

async function download(): Promise<string> {
  const browsers = await import('@puppeteer/browsers');
  const folder = await ensureCached('chrome-for-testing', async (cacheDir) => {
    const platform = browsers.detectBrowserPlatform();
    if (!platform) throw new Error('Chrome for Testing has no build for this system.');
    console.log(`Downloading Chrome for Testing to ${cacheDir}…`);
    const browser = browsers.Browser.CHROME;
    const buildId = await browsers.resolveBuildId(browser, platform, 'stable');
    await browsers.install({ browser, buildId, cacheDir, downloadProgressCallback: 'default' });
  });
  const [installed] = await browsers.getInstalledBrowsers({ cacheDir: folder });
  if (!installed) throw new Error(`${folder} holds no browser. Delete it.`);
  return installed.executablePath;
}
