import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

/** Resident megabytes now, and at their highest where the system records that. */
export function residentMemory(pid) {
  const status = `/proc/${pid}/status`;
  if (!fs.existsSync(status))
    return { now: Math.round(Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) / 1024) };
  const read = (name) => Math.round(new RegExp(`${name}:\\s+(\\d+)`).exec(fs.readFileSync(status, 'utf8'))[1] / 1024);
  return { now: read('VmRSS'), peak: read('VmHWM') };
}
