import { beforeAll, test } from 'vitest';
import { ensurePowerShell } from '../../scripts/setup/powershell';
import { asPowerShellCurl } from '../../src/panels/copy-request';
import { expectSameRequests } from '../support/copied-commands';

let program;
beforeAll(async () => void (program = await ensurePowerShell()), 600_000);

// Legacy is how Windows PowerShell passes arguments to a program.
test.each(['Standard', 'Legacy'])('a command copied for PowerShell sends the same request: %s', (passing) => {
  const commandOf = (...args) => `$PSNativeCommandArgumentPassing = '${passing}'\n${asPowerShellCurl(...args)}`;
  return expectSameRequests(commandOf, 'send.ps1', program, '-NoProfile', '-File');
});
