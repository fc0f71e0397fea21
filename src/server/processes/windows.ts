import { windowsProgram } from '../../base/process';
import { withoutBom } from '../../base/text';
import { ancestorsOf, outputOf, sortedPorts, type Listener, type Platform } from './platform';

// Windows has no API for another process's working folder. It is read from the process parameters that the
// process environment block points to, at their 64-bit offsets.
const FOLDER_READER = `
[DllImport("ntdll.dll")] static extern int NtQueryInformationProcess(IntPtr process, int kind, long[] info, int size, IntPtr written);
[DllImport("kernel32.dll")] static extern bool ReadProcessMemory(IntPtr process, long address, byte[] bytes, IntPtr size, IntPtr read);
static byte[] Read(IntPtr process, long address, int size) {
  var bytes = new byte[size];
  if (!ReadProcessMemory(process, address, bytes, (IntPtr)size, IntPtr.Zero)) throw new InvalidOperationException();
  return bytes;
}
public static string Of(IntPtr process) {
  var info = new long[6];
  if (NtQueryInformationProcess(process, 0, info, 48, IntPtr.Zero) != 0) throw new InvalidOperationException();
  var parameters = BitConverter.ToInt64(Read(process, info[1] + 0x20, 8), 0);
  var folder = Read(process, parameters + 0x38, 16);
  return System.Text.Encoding.Unicode.GetString(Read(process, BitConverter.ToInt64(folder, 8), BitConverter.ToUInt16(folder, 0)));
}`;

/** A PowerShell script that prints every process's parent, and more about those of `pids` that are the user's own. */
export const processScript = (pids: number[]) => `
[Console]::OutputEncoding = [Text.Encoding]::UTF8
Add-Type -Namespace WebDebug -Name Folder -MemberDefinition '${FOLDER_READER}'
$user = [Security.Principal.WindowsIdentity]::GetCurrent().User.Value
ConvertTo-Json -Compress @(Get-CimInstance Win32_Process | ForEach-Object {
  $row = @{ pid = $_.ProcessId; parent = $_.ParentProcessId; executable = $_.ExecutablePath; command = $_.CommandLine }
  if (@(${pids.join()}) -contains $_.ProcessId) {
    try {
      if ((Invoke-CimMethod -InputObject $_ -MethodName GetOwnerSid).Sid -eq $user) {
        $row.cwd = [WebDebug.Folder]::Of((Get-Process -Id $_.ProcessId).Handle)
      }
    } catch {}
  }
  $row
})`;

interface ProcessRow {
  pid: number;
  parent: number;
  executable: string | null;
  command: string | null;
  cwd?: string;
}

/** The ports of each process in `netstat -ano`. The state's name is translated, so a listener is told by having no peer. */
export function parseNetstat(output: string): Map<number, number[]> {
  const ports = new Map<number, number[]>();
  for (const [, port, pid] of output.matchAll(/^ *TCP +\S+:(\d+) +(?:0\.0\.0\.0|\[::\]):0 .* (\d+)\s*$/gm))
    ports.set(Number(pid), sortedPorts([...(ports.get(Number(pid)) ?? []), Number(port)]));
  return ports;
}

export function parseProcesses(json: string, ports: Map<number, number[]>): Listener[] {
  const rows = JSON.parse(withoutBom(json).trim() || '[]') as ProcessRow[];
  const parents = new Map(rows.map(({ pid, parent }) => [pid, parent]));
  return rows.flatMap(({ pid, cwd, executable, command }) => {
    if (!cwd || !executable) return [];
    const ancestors = ancestorsOf(pid, (child) => parents.get(child));
    return { pid, ancestors, ports: ports.get(pid) ?? [], cwd, executable, command: command ?? '' };
  });
}

const sockets = async () => parseNetstat(await outputOf(windowsProgram('netstat.exe'), ['-ano']));

export const windows: Platform = {
  fingerprint: async () => JSON.stringify([...(await sockets())]),

  async listeners() {
    const ports = await sockets();
    const script = Buffer.from(processScript([...ports.keys()]), 'utf16le').toString('base64');
    const shell = windowsProgram('WindowsPowerShell\\v1.0\\powershell.exe');
    return parseProcesses(await outputOf(shell, ['-NoProfile', '-NonInteractive', '-EncodedCommand', script]), ports);
  },

  portsOf: async (pid) => (await sockets()).get(pid) ?? [],

  // There are no signals here. This is what `node inspect -p` calls.
  openInspector: async ({ pid }) => (process as unknown as { _debugProcess(pid: number): void })._debugProcess(pid),
};
