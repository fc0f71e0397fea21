import { MAX_UPLOAD_MB } from '../../src/protocol/ui';
import { t } from '../ui/text';
import { send } from './connection';
import { notify } from './notices';

const DOWNLOAD_LIFETIME_MS = 60_000;

/** The text comes from the engine after the click that asked for it, which Safari counts as too late. */
export async function copy(text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    notify({ text: t('Copied') });
  } catch {
    notify({ text: t('The browser needs a click to copy.'), action: { label: t('Copy'), run: () => void copy(text) } });
  }
}

export function download(name: string, content: BlobPart): void {
  const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_LIFETIME_MS);
}

export function fromBase64(data: string): Uint8Array<ArrayBuffer> {
  const binary = atob(data);
  return new Uint8Array(binary.length).map((_zero, index) => binary.charCodeAt(index));
}

function read(file: File): Promise<{ name: string; data: string }> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: (reader.result as string).replace(/^.*,/, '') });
    reader.onerror = () => reject(new Error(reader.error?.message));
    reader.readAsDataURL(file);
  });
}

async function upload(chosen: File[]): Promise<void> {
  try {
    if (chosen.reduce((sum, { size }) => sum + size, 0) > MAX_UPLOAD_MB * 1024 * 1024)
      throw new Error(t('Files of at most {0} MB in all can be chosen here.', MAX_UPLOAD_MB));
    send({ type: 'files', files: await Promise.all(chosen.map(read)) });
  } catch (error) {
    send({ type: 'files', files: [] });
    notify({ text: (error as Error).message, failed: true });
  }
}

export function chooseFiles(multiple: boolean): void {
  const input = Object.assign(document.createElement('input'), { type: 'file', multiple });
  input.onchange = input.oncancel = () => void upload(Array.from(input.files ?? []));
  if (navigator.userActivation.isActive) input.click();
  else notify({ text: t('The page asks for a file.'), action: { label: t('Choose…'), run: () => input.click() } });
}
