import { messageOf } from './errors';
import { encodingOf } from './text';

function decode(bytes: Buffer, fatal: boolean): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal }).decode(bytes);
  } catch {
    throw new Error('is not valid JSON: it is neither UTF-8 nor UTF-16');
  }
}

/** The line and column at which a text stops being JSON. Not every message of `JSON.parse` has a position. */
function breakingPoint(json: string, message: string): string {
  const isBrokenWithin = (length: number) => {
    try {
      JSON.parse(json.slice(0, length));
      return false;
    } catch (error) {
      return messageOf(error).startsWith('Unexpected token');
    }
  };
  const stated = /at position (\d+)/.exec(message)?.[1];
  let [low, high] = [0, json.length];
  if (stated !== undefined) low = Number(stated);
  else if (!message.startsWith('Unexpected token')) low = json.length;
  else {
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (isBrokenWithin(middle)) high = middle;
      else low = middle;
    }
  }
  const before = json.slice(0, low);
  return `line ${before.split('\n').length}, column ${low - before.lastIndexOf('\n')}`;
}

/**
 * The value in a file's bytes. An error continues the file's name, and quotes none of the text, which may be a secret.
 * With `lossy`, bytes that are not text are replaced.
 */
export function parseJsonBytes(bytes: Buffer, { lossy = false } = {}): unknown {
  const json = decode(bytes, !lossy);
  try {
    return JSON.parse(json);
  } catch (error) {
    throw new Error(`is not valid JSON at ${breakingPoint(json, messageOf(error))}`);
  }
}
