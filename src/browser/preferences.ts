import fs from 'node:fs/promises';
import path from 'node:path';
import { ignore } from '../base/errors';
import { writeFileAtomic } from '../base/files';
import { isInUse } from './data-folders';

const LEAK_DETECTION = 'profile.password_manager_leak_detection';

/** Each is a dialog or bubble that covers the page and that no screenshot shows. The first also blocks all input. */
const TURNED_OFF = [
  LEAK_DETECTION,
  'credentials_enable_service',
  'credentials_enable_autosignin',
  'autofill.profile_enabled',
  'autofill.credit_card_enabled',
  'translate.enabled',
  'download_bubble.partial_view_enabled',
  'signin.allowed_on_next_startup',
];

type Settings = Record<string, unknown>;

function preferencesFile(folder: string, args: string[]): string {
  const chosen = args.findLast((arg) => arg.startsWith('--profile-directory='))?.replace(/^.*?=/, '');
  return path.join(folder, chosen || 'Default', 'Preferences');
}

function isOff(text: string, name: string): boolean {
  return name.split('.').reduce((value, key) => (value as Settings)?.[key], JSON.parse(text) as unknown) === false;
}

function newPreferences(): string {
  const all: Settings = {};
  for (const name of TURNED_OFF) {
    const [group = '', key] = name.split('.');
    all[group] = key ? { ...(all[group] as Settings), [key]: false } : false;
  }
  return JSON.stringify(all);
}

/** Turns the bubbles off in one of our own profiles, and keeps everything else in it. It throws if the file is damaged. */
export async function turnOffBubbles(folder: string, args: string[]): Promise<void> {
  const file = preferencesFile(folder, args);
  const stored = await fs.readFile(file, 'utf8').catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error;
  });
  if (!stored) return writeFileAtomic(file, newPreferences(), 0o600);
  const missing = TURNED_OFF.filter((name) => !isOff(stored, name));
  if (!missing.length || (await isInUse(folder))) return;
  // Edited as text: JSON.stringify would turn 1.0 into 1, and Chrome ignores a preference of the wrong type.
  const { applyEdits, modify } = await import('jsonc-parser');
  const edited = missing.reduce((text, name) => applyEdits(text, modify(text, name.split('.'), false, {})), stored);
  await writeFileAtomic(file, edited, 0o600);
}

/** Whether a login with a well-known password can open the dialog that blocks all input. */
export async function warnsOfLeakedPasswords(folder: string, args: string[]): Promise<boolean> {
  const read = fs.readFile(preferencesFile(folder, args), 'utf8');
  return !(await read.then((text) => isOff(text, LEAK_DETECTION)).catch(ignore));
}
