import { existsSync } from 'node:fs';
import os from 'node:os';
import { ToolError } from '../base/errors';

/** By the kernel's name, since MCP clients do not pass WSL's variables on. A container on Docker Desktop has that kernel too. */
export function isWsl(release = os.release(), exists: (file: string) => boolean = existsSync): boolean {
  return /microsoft/i.test(release) && !isContainer({}, exists);
}

export function isContainer(env = process.env, exists: (file: string) => boolean = existsSync): boolean {
  const marks = ['/.dockerenv', '/run/.containerenv', '/var/run/secrets/kubernetes.io'];
  return Boolean(env.container || env.KUBERNETES_SERVICE_HOST) || marks.some((file) => exists(file));
}

export const WSL_NETWORK =
  "WSL reaches a Windows browser's port only with networkingMode=mirrored in .wslconfig; --driver extension needs no such setting.";

/** A Windows browser gets neither our pipe nor a profile folder from WSL, and its port is on another network. */
export function windowsBrowserError(program: string | undefined): ToolError {
  return new ToolError(
    'E_CHROME_NOT_FOUND',
    program
      ? `${program} is a Windows program, which cannot be launched for debugging from WSL`
      : 'There is no browser inside WSL, and those of Windows cannot be launched for debugging from it',
    'Install Chrome or Chromium in WSL. Or use your Windows browser: run web-debug companion, load the extension there, and use --driver extension.',
  );
}
