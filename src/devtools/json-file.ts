import fs from 'node:fs/promises';
import type * as z from 'zod';
import { ToolError, messageOf } from '../base/errors';
import { parseJsonBytes } from '../base/json-text';
import { clip } from '../base/text';

/** A JSON file of ours. It refuses one that is too large, broken, or from a later version of its format. */
export async function readJson(
  file: string,
  { maxBytes, version }: { maxBytes: number; version: number },
): Promise<unknown> {
  if ((await fs.stat(file)).size > maxBytes)
    throw new ToolError(
      'E_FILE',
      `${file} is larger than ${maxBytes / 1024 / 1024} MB`,
      'Check that it is the right file.',
    );
  const bytes = await fs.readFile(file);
  let json: unknown;
  try {
    json = parseJsonBytes(bytes);
  } catch (error) {
    throw new ToolError('E_FILE', `${file} ${messageOf(error)}`, 'Correct it, or save it again as UTF-8.');
  }
  const found = (json as { version?: unknown } | null)?.version;
  if (typeof found === 'number' && found > version) {
    const problem = `${file} has format version ${found}, and this Web Debug reads up to ${version}`;
    throw new ToolError('E_FILE', problem, 'Update Web Debug.');
  }
  return json;
}

/** `steps[2].tool: …` */
export function firstIssue({ issues: [issue] }: z.ZodError): string {
  const path = issue?.path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('');
  return clip(`${path ? `${path.replace(/^\./, '')}: ` : ''}${issue?.message}`, 300);
}
