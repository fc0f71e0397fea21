import type { Matches, Query } from '../../protocol/content-script';
import { editorText, editorsIn } from './code-editors';
import { textOf } from './content';
import { elementOf, idOf } from './ids';
import { Refused } from './refusal';
import { allRoots, lineage, shadowRootsIn } from './tree';
import { isSeen, isVisible, squash } from './visibility';

const WITHOUT_TEXT = new Set(['script', 'style', 'head', 'template', 'noscript']);
// A space that is outside brackets and quotes, and beside no other combinator.
const DESCENDANT_STEP = /(?:\[[^\]]*\]|\([^)]*\)|\s*[>+~]\s*|\\.|[^\s])+/g;

const CONTROL = 'button, a[href], summary, [role=button], [role=link], [role=tab], [role=menuitem], [role=option]';
const MAX_CANDIDATES = 50;

function invalid({ kind, value }: Query, remedy: string): Refused {
  return new Refused(
    'E_INVALID_ARGS',
    `${JSON.stringify(value.slice(0, 200))} is not valid ${kind === 'css' ? 'CSS' : 'XPath'}`,
    remedy,
  );
}

export function queryDeep(scope: Document | Element, css: string, roots = shadowRootsIn(scope)): Element[] {
  try {
    return [scope, ...roots].flatMap((root) => [...root.querySelectorAll(css)]);
  } catch {
    throw invalid({ kind: 'css', value: css }, 'A selector is a ref (e12), CSS, XPath (starting with /) or text=Save.');
  }
}

function byCss(css: string): Element[] {
  const roots = shadowRootsIn(document);
  const found = queryDeep(document, css, roots);
  if (found.length || !roots.length || css.includes(',')) return found;
  // `my-card button` names a host and something in its shadow root, which no single tree matches.
  const [first = css, ...steps] = css.trim().match(DESCENDANT_STEP) ?? [];
  return steps.reduce(
    (scopes, step) => [...new Set(scopes.flatMap((scope) => queryDeep(scope, step)))],
    queryDeep(document, first, roots),
  );
}

function byXPath(query: Query): Element[] {
  const found = new Set<Element>();
  for (const root of allRoots()) {
    const context = root === document ? root : root.firstElementChild;
    if (!context) continue;
    let result: XPathResult;
    try {
      result = document.evaluate(query.value, context, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    } catch {
      throw invalid(query, 'Give an expression that selects elements, such as //button[text()="Save"].');
    }
    for (let index = 0; index < result.snapshotLength; index++) {
      const node = result.snapshotItem(index);
      const element = node instanceof Element ? node : node instanceof Attr ? node.ownerElement : node?.parentElement;
      if (element) found.add(element);
    }
  }
  return [...found];
}

/** The innermost elements that hold the text. Whole matches win over partial ones, and visible ones over hidden. */
function byText(given: string): Element[] {
  const [, , quoted] = /^(["'])(.*)\1$/s.exec(given.trim()) ?? [];
  const fold = (text: string | null) => (quoted === undefined ? squash(text).toLowerCase() : squash(text));
  const wanted = fold(quoted ?? given);
  const [whole, partial]: [Element[], Element[]] = [[], []];
  const ownText = (element: Element): string =>
    element.querySelector('script, style')
      ? [...element.childNodes]
          .map((node) =>
            node instanceof Element
              ? WITHOUT_TEXT.has(node.localName)
                ? ''
                : ownText(node)
              : node instanceof Text
                ? node.data
                : '',
          )
          .join('')
      : (element.textContent ?? '');
  const search = (element: Element): boolean => {
    if (WITHOUT_TEXT.has(element.localName) || !fold(element.textContent).includes(wanted)) return false;
    if ([...element.children].filter(search).length) return true;
    const text = fold(ownText(element));
    if (text.includes(wanted)) (text === wanted ? whole : partial).push(element);
    return text.includes(wanted);
  };
  for (const root of allRoots()) {
    [...root.children].forEach(search);
    for (const input of root.querySelectorAll<HTMLInputElement>(
      'input[type=submit], input[type=button], input[type=reset]',
    )) {
      if (fold(input.value).includes(wanted)) (fold(input.value) === wanted ? whole : partial).push(input);
    }
  }
  // An editor draws only the lines in view.
  if (!whole.length && !partial.length)
    partial.push(...editorsIn(document).filter((root) => fold(editorText(root)).includes(wanted)));
  if (whole.length && (quoted !== undefined || whole.some(isVisible))) return whole;
  if (quoted === undefined && whole.length + partial.length) return [...whole, ...partial];
  return queryDeep(document, '[aria-label], [placeholder], [alt], [title]').filter((element) =>
    ['aria-label', 'placeholder', 'alt', 'title'].some((name) => fold(element.getAttribute(name)) === wanted),
  );
}

const hasText = (element: Element, text: string) =>
  squash(textOf(element)).toLowerCase().includes(squash(text).toLowerCase());

export const holdsText = (id: number, text: string): boolean => hasText(elementOf(id), text);

/** Text inside a control means the control. */
function controlAround(element: Element): Element {
  return element.closest(CONTROL) ?? element;
}

/** Of the visible matches, one in the open dialog, else one that no dialog has put out of reach; and one that can be seen. */
function mostLikely(found: Element[]): Element | undefined {
  const modal =
    found.length > 1 ? queryDeep(document, 'dialog:modal, [aria-modal=true]').findLast(isVisible) : undefined;
  const inModal = modal ? found.filter((element) => lineage(element).includes(modal)) : [];
  const visible: Element[] = [];
  for (const element of [...inModal, ...found]) {
    if (!isVisible(element)) continue;
    if (isSeen(element) && !element.closest('[aria-hidden=true], [inert]')) return element;
    if (visible.push(element) >= MAX_CANDIDATES) break;
  }
  return visible.find(isSeen) ?? visible[0];
}

export function select(query: Query, limit: number): Matches {
  const matches =
    query.kind === 'css'
      ? byCss(query.value)
      : query.kind === 'xpath'
        ? byXPath(query)
        : [...new Set(byText(query.value).map(controlAround))];
  const { containing } = query;
  const found = containing ? matches.filter((element) => hasText(element, containing)) : matches;
  // A heading often repeats the words of its form's button.
  const controls = query.kind === 'text' ? found.filter((element) => element.matches(`${CONTROL}, input`)) : [];
  const visible = mostLikely([...new Set([...controls, ...found])]);
  return {
    count: found.length,
    ids: found.slice(0, limit).map(idOf),
    firstVisible: visible && idOf(visible),
    seen: visible && isSeen(visible),
  };
}
