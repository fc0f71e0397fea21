import type { ContentScript } from '../../protocol/content-script';
import { editorText, editorsIn, isEditor } from './code-editors';
import { elementOf } from './ids';
import { MASKED, isSecret } from './roles';
import { MAX_DEPTH, isShallow, shallowParts } from './depth';
import { childrenOf, isDrawn, shadowRootsIn } from './tree';

const NOT_CONTENT = new Set('script style template noscript input textarea select iframe object embed'.split(' '));
const VOID_TAGS = new Set('area base br col hr img link meta source track wbr'.split(' '));
const METADATA =
  /^(description|author|keywords|viewport|robots|og:(title|description|type|image|site_name)|article:published_time)$/;

const escapeHtml = (text: string) => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** `innerText`, carried on through shadow roots, and with all of each code editor's text. */
export function textOf(element: Element): string {
  if (isEditor(element)) return editorText(element);
  const hosts = new Set<Node>();
  const editors: Element[] = [];
  for (const start of [...shadowRootsIn(element).map((root) => root.host), ...editorsIn(element)])
    for (let at: Node | null = start; at && !hosts.has(at); at = at.parentNode) hosts.add(at);
  const read = (node: Node): string => {
    if (node instanceof Text) return node.data.replace(/\s+/g, ' ');
    if (!(node instanceof Element) || (node !== element && (NOT_CONTENT.has(node.localName) || !isDrawn(node))))
      return '';
    // A placeholder keeps the code's indentation from being collapsed.
    if (isEditor(node)) return `\n\uFFFC${editors.push(node) - 1}\uFFFC\n`;
    const composed = hosts.has(node) || node.localName === 'slot' || node.querySelector('slot');
    const text = composed ? childrenOf(node).map(read).join('') : ((node as HTMLElement).innerText ?? node.textContent);
    return node === element || /^(inline|contents)/.test(getComputedStyle(node).display) ? text : `\n${text}\n`;
  };
  return hosts.size
    ? read(element)
        .replace(/ *\n\s*/g, '\n')
        .trim()
        .replace(/\uFFFC(\d+)\uFFFC/g, (all, at: number) => (editors[at] ? editorText(editors[at]) : all))
    : read(element);
}

export function htmlOf(element: Element, part: 'inner' | 'outer', showSecrets: boolean): string {
  const shadowRoots = shadowRootsIn(element);
  let html = part === 'inner' ? element.innerHTML : element.outerHTML;
  if (shadowRoots.length) {
    const [inner, endTag] = [element.getHTML({ shadowRoots }), `</${element.localName}>`];
    const startTag = html.slice(0, html.length - element.innerHTML.length - endTag.length);
    html = part === 'inner' ? inner : startTag + inner + endTag;
  }
  if (showSecrets) return html;
  // Frameworks copy what is typed into the value attribute.
  const inputs = [element, ...[element, ...shadowRoots].flatMap((root) => [...root.querySelectorAll('input[value]')])];
  for (const input of inputs.filter((candidate) => isSecret(candidate) && candidate.getAttribute('value'))) {
    const markup = input.outerHTML;
    html = html.replaceAll(markup, () => markup.replace(/ value="[^"]*"/, ` value="${MASKED}"`));
  }
  return html;
}

/** The markup of what a reader sees, with shadow roots in place and nothing that runs. */
function visibleHtml(node: Node, depth = 0): string {
  if (node instanceof Text) return escapeHtml(node.data);
  if (!(node instanceof Element)) return '';
  const tag = node.localName;
  const inHead = node.closest('head') !== null;
  if (NOT_CONTENT.has(tag) || (!inHead && !isDrawn(node) && !node.querySelector('math'))) return '';
  if (isEditor(node)) return `<pre><code>${escapeHtml(editorText(node))}</code></pre>`;
  if (depth > MAX_DEPTH && !isShallow(node))
    return shallowParts(node)
      .map((part) => `<div>${visibleHtml(part)}</div>`)
      .join('');
  const attributes = [...node.attributes]
    .filter(({ name }) => /^[\w-]+$/.test(name))
    .map(({ name, value }) => ` ${name}="${escapeHtml(value)}"`);
  const inner = childrenOf(node)
    .map((child) => visibleHtml(child, depth + 1))
    .join('');
  // Controls stand apart on the screen with no space between them in the markup.
  const gap = tag === 'button' || tag === 'label' || tag.includes('-') ? ' ' : '';
  return tag === 'slot'
    ? inner
    : `<${tag}${attributes.join('')}>${VOID_TAGS.has(tag) ? '' : `${inner}</${tag}>`}${gap}`;
}

function metadata(): Record<string, string> {
  const found: Record<string, string> = {};
  for (const meta of document.querySelectorAll('meta')) {
    const name = (meta.name || meta.getAttribute('property') || '').toLowerCase();
    if (METADATA.test(name) && meta.content) found[name] = meta.content.slice(0, 300);
  }
  const canonical = document.querySelector<HTMLLinkElement>('link[rel=canonical]')?.href;
  const { lang } = document.documentElement;
  return { ...found, ...(canonical && { canonical }), ...(lang && { lang }) };
}

export const content: ContentScript['content'] = (format, { root, showSecrets }) => {
  const element = root === undefined ? document.documentElement : elementOf(root);
  const doctype = root === undefined && document.doctype ? `<!DOCTYPE ${document.doctype.name}>` : '';
  const read = {
    html: () => doctype + htmlOf(element, 'outer', showSecrets),
    text: () => textOf(root === undefined ? (document.body ?? element) : element),
    'visible-html': () => visibleHtml(element),
  };
  return { content: read[format](), title: document.title, baseUrl: document.baseURI, metadata: metadata() };
};
