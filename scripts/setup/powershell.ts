import path from 'node:path';
import { ensureCondaPackage } from './conda';
import { which } from './machine';

/** Finds PowerShell 7, or installs it from conda-forge. */
export async function ensurePowerShell(): Promise<string> {
  return which('pwsh') ?? path.join(await ensureCondaPackage('powershell', '7', 'PowerShell 7'), 'bin/pwsh');
}
