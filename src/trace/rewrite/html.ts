import { parse, type DefaultTreeAdapterTypes as Html } from 'parse5';

const SCRIPT_TYPE = /^(|module|(text|application)\/(java|ecma)script)$/i;

/** The offsets of the code inside a document's script elements. */
export function inlineScripts(html: string): [start: number, end: number][] {
  const inside = (node: Html.Node): [number, number][] => {
    if (!('childNodes' in node)) return [];
    if (!('attrs' in node) || node.tagName !== 'script') return node.childNodes.flatMap(inside);
    const attribute = (name: string) => node.attrs.find((one) => one.name === name)?.value;
    const place = node.childNodes[0]?.sourceCodeLocation;
    const runs = attribute('src') === undefined && SCRIPT_TYPE.test(attribute('type')?.trim() ?? '');
    return place && runs ? [[place.startOffset, place.endOffset]] : [];
  };
  return inside(parse(html, { sourceCodeLocationInfo: true }));
}
