import { ensureCached } from './cache';
import { startService, type Service } from './processes';
import { EDITOR_MINOR_VERSION, type Profile } from './profile';

/** Downloads desktop VS Code once, and gives the paths of its program and its command line. */
export async function ensureDesktop(): Promise<{ program: string; cli: string }> {
  const electron = await import('@vscode/test-electron');
  const version = `1.${EDITOR_MINOR_VERSION}.0`;
  const download = (cachePath: string) => electron.downloadAndUnzipVSCode({ version, cachePath });
  try {
    // In a folder that has the download, the same call only gives the program's path.
    const program = await download(await ensureCached(`vscode-${version}`, download));
    return { program, cli: electron.resolveCliPathFromVSCodeExecutablePath(program) };
  } catch (error) {
    throw new Error(`Desktop VS Code could not be downloaded: ${(error as Error).message}`, { cause: error });
  }
}

export interface DesktopOptions {
  profile: Profile;
  vsixFiles: string[];
  workspace: string;
  env: NodeJS.ProcessEnv;
  args?: string[];
}

/** Installs the extensions, then opens the workspace in the downloaded VS Code. */
export async function startDesktop({
  profile,
  vsixFiles,
  workspace,
  env,
  args = [],
}: DesktopOptions): Promise<Service> {
  const { program, cli } = await ensureDesktop();
  await profile.install([cli], vsixFiles, env);
  // An unpacked download lacks the setuid helper that Electron's sandbox needs on Linux.
  const sandbox = process.platform === 'linux' ? ['--no-sandbox'] : [];
  const quiet = ['--skip-welcome', '--skip-release-notes', '--disable-workspace-trust', '--disable-updates'];
  return startService([program, workspace, ...profile.args, ...sandbox, ...quiet, ...args], env);
}
