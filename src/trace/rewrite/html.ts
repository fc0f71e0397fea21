import { Parser } from 'htmlparser2';

const SCRIPT_TYPE = /^(|module|(text|application)\/(java|ecma)script)$/i;

/** The offsets of the code inside a document's script elements. */
export function inlineScripts(html: string): [start: number, end: number][] {
  const found: [number, number][] = [];
  let start: number | undefined;
  const parser = new Parser({
    onopentag(name, { src, type = '' }) {
      start = name === 'script' && src === undefined && SCRIPT_TYPE.test(type.trim()) ? parser.endIndex + 1 : undefined;
    },
    onclosetag(_name, isImplied) {
      if (start !== undefined && !isImplied) found.push([start, parser.startIndex]);
      start = undefined;
    },
  });
  parser.end(html);
  return found;
}
