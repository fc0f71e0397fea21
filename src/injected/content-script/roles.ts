import { computeAccessibleName, getRole } from 'dom-accessibility-api';
import { askEditor, editorInput, editorText, isEditor } from './code-editors';
import { squash } from './visibility';

const words = (text: string) => new Set(text.split(' '));

export const INTERACTIVE_ROLES = words(
  'button link textbox searchbox checkbox radio switch combobox listbox option slider spinbutton tab menuitem menuitemcheckbox menuitemradio treeitem',
);
/** Their name is their text, unless they are given another. */
export const NAMED_BY_CONTENT = words(
  'button link checkbox radio switch option tab menuitem menuitemcheckbox menuitemradio treeitem heading tooltip',
);
const PLAIN_TAGS = words(
  'div span p b i em strong code small sup sub br td th tbody thead tfoot pre label slot cite abbr time dt dd dl',
);
const INPUT_ROLES: Record<string, string> = {
  password: 'textbox',
  file: 'button',
  color: 'textbox',
  date: 'textbox',
  time: 'textbox',
  month: 'textbox',
  week: 'textbox',
  'datetime-local': 'textbox',
};
const TAG_ROLES: Record<string, string> = {
  iframe: 'iframe',
  frame: 'iframe',
  summary: 'button',
  video: 'video',
  audio: 'audio',
  canvas: 'canvas',
  meter: 'meter',
  search: 'search',
  tr: 'row',
  li: 'listitem',
};
const SECRET_AUTOCOMPLETE = /password|one-time-code|cc-number|cc-csc/;
const SECRET_NAME =
  /(pass(word|wd|phrase|code)|pwd|secret|token|(api|access|private|auth)[_-]?key|csrf|xsrf|sess(ion)?[_-]?id)\]?$/i;

function isEditingHost(element: Element): boolean {
  return (element as HTMLElement).isContentEditable && !element.parentElement?.isContentEditable;
}

/** The library's role, with the elements that it has none for and the rules that depend on context. */
export function roleOf(element: Element): string | undefined {
  const tag = element.localName;
  if (isEditor(element)) return 'textbox';
  if (!element.hasAttribute('role') || tag === 'iframe') {
    if (element.hasAttribute('contenteditable') && isEditingHost(element)) return 'textbox';
    if (PLAIN_TAGS.has(tag)) return undefined;
    if ((tag === 'header' || tag === 'footer') && element.closest('article, aside, main, nav, section'))
      return undefined;
    if (tag === 'svg')
      return element.hasAttribute('aria-label') || element.querySelector(':scope > title') ? 'img' : undefined;
    const known = tag === 'input' ? INPUT_ROLES[(element as HTMLInputElement).type] : TAG_ROLES[tag];
    if (typeof known === 'string') return known;
  }
  return getRole(element) ?? undefined;
}

// Chrome keeps a live collection's result until the tree changes.
const documentLabels = document.getElementsByTagName('label');
let labelIndex: Map<Element, HTMLLabelElement[]> | undefined;
let indexedRoots = new WeakSet<Node>();

export function labelsOf(control: Element): HTMLLabelElement[] {
  if (!labelIndex) {
    labelIndex = new Map();
    indexedRoots = new WeakSet();
  }
  const root = control.getRootNode() as ParentNode;
  if (!indexedRoots.has(root)) {
    indexedRoots.add(root);
    for (const label of root === document ? documentLabels : root.querySelectorAll('label')) {
      if (label.control) labelIndex.set(label.control, [...(labelIndex.get(label.control) ?? []), label]);
    }
  }
  return labelIndex.get(control) ?? [];
}

/** Forgets the labels, which may have changed since the last call into the content script. */
export function forgetLabels(): void {
  labelIndex = undefined;
}

// Chrome searches the whole document on each read of `labels`, which the name library does for every control.
for (const type of [HTMLInputElement, HTMLButtonElement, HTMLSelectElement, HTMLTextAreaElement]) {
  Object.defineProperty(type.prototype, 'labels', {
    configurable: true,
    get(this: Element) {
      return labelsOf(this);
    },
  });
}

export function nameOf(element: Element, role: string | undefined, includeHidden = false): string {
  if (isEditor(element)) return squash(editorInput(element).getAttribute('aria-label'));
  const named = element.hasAttribute('aria-label') || element.hasAttribute('aria-labelledby');
  if (!named && role && NAMED_BY_CONTENT.has(role) && !element.firstElementChild && !element.shadowRoot) {
    // Most links and buttons are plain text, and the full algorithm is many times slower.
    const text = squash(element.textContent);
    if (text && !(element.localName === 'button' && labelsOf(element).length)) return text;
  }
  const name = computeAccessibleName(element, { computedStyleSupportsPseudoElements: true, hidden: includeHidden });
  const fallback = () =>
    element.getAttribute('placeholder') ?? element.getAttribute('aria-placeholder') ?? element.getAttribute('title');
  // Icon fonts draw private-use characters, which say nothing.
  return squash(name.replace(/[\uE000-\uF8FF]/g, '')) || squash(fallback());
}

export function isSecret(element: Element): boolean {
  if (!(element instanceof HTMLInputElement) || ['checkbox', 'radio', 'submit', 'button'].includes(element.type))
    return false;
  return (
    element.type === 'password' ||
    SECRET_AUTOCOMPLETE.test(element.autocomplete) ||
    SECRET_NAME.test(element.name) ||
    SECRET_NAME.test(element.id)
  );
}

export const MASKED = '[masked]';

export function valueOf(element: Element, showSecrets = false): string | undefined {
  if (isEditor(element)) return editorText(element);
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map((option) => option.label).join(', ');
  if (element instanceof HTMLInputElement) {
    if (['checkbox', 'radio', 'button', 'submit', 'reset', 'image'].includes(element.type)) return undefined;
    if (element.type === 'file') return [...(element.files ?? [])].map((file) => file.name).join(', ');
    return element.value && isSecret(element) && !showSecrets ? MASKED : element.value;
  }
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement) return String(element.value);
  if (isEditingHost(element)) return (element as HTMLElement).innerText.trim();
  return element.getAttribute('aria-valuetext') ?? element.getAttribute('aria-valuenow') ?? undefined;
}

const ARIA_STATES = [
  'checked',
  'pressed',
  'selected',
  'disabled',
  'readonly',
  'required',
  'invalid',
  'busy',
  'modal',
  'current',
];
const OPTIONS_SHOWN = 8;

export function statesOf(element: Element): string[] {
  if (isEditor(element)) return ['code-editor', ...(askEditor(element)?.readOnly ? ['readonly'] : [])];
  const states = new Set<string>();
  const tag = element.localName;
  if (
    element instanceof HTMLInputElement ||
    element instanceof HTMLTextAreaElement ||
    element instanceof HTMLSelectElement
  ) {
    if (element instanceof HTMLInputElement) {
      if (element.type in INPUT_ROLES) states.add(`type=${element.type}`);
      if (element.indeterminate) states.add('mixed');
      else if (element.checked) states.add('checked');
    }
    if ('readOnly' in element && element.readOnly) states.add('readonly');
    if (element.required) states.add('required');
    if (element.matches(':user-invalid')) states.add(`invalid=${JSON.stringify(element.validationMessage)}`);
  }
  if (tag !== 'a' && element.matches(':disabled')) states.add('disabled');
  if (tag === 'summary') states.add(element.parentElement?.hasAttribute('open') ? 'expanded' : 'collapsed');
  if (tag === 'dialog' && element.matches(':modal')) states.add('modal');
  if (element.getAttributeNames().some((name) => name.startsWith('aria-'))) {
    for (const name of ARIA_STATES) {
      const value = element.getAttribute(`aria-${name}`);
      if (value && value !== 'false') states.add(value === 'mixed' ? value : name);
    }
    const expanded = element.getAttribute('aria-expanded');
    if (expanded) states.add(expanded === 'true' ? 'expanded' : 'collapsed');
  }
  if (element instanceof HTMLSelectElement) states.add(`options=${optionList(element, OPTIONS_SHOWN)}`);
  return [...states];
}

export function optionList({ options }: HTMLSelectElement, limit: number): string {
  const shown = [...options].slice(0, limit).map((option) => JSON.stringify(option.label.slice(0, 40)));
  return `[${shown.join(',')}${options.length > limit ? `,+${options.length - limit}` : ''}]`;
}
