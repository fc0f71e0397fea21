/** Whether a link or a form would load in another tab. */

function hasFrame(parent: Window, name: string): boolean {
  try {
    // A frame's name is a property of its parent, even across origins.
    const named = Reflect.get(parent, name) as Window | undefined;
    if (named && named.window === named) return true;
  } catch {
    // Across origins, any other property throws.
  }
  return Array.from({ length: parent.length }, (_, at) => parent[at]).some((frame) => frame && hasFrame(frame, name));
}

// A form's fields hide its own properties of the same name.
const attribute = (element: Element | null | undefined, name: string) =>
  element ? Element.prototype.getAttribute.call(element, name) : null;

function isOtherTab(target: string | null): boolean {
  const name = target || attribute(document.querySelector('base[target]'), 'target');
  return !!name && !/^_(self|parent|top)$/i.test(name) && name !== window.name && !hasFrame(top ?? window, name);
}

export function formLeavesTab(form: HTMLFormElement, submitter?: Element | null): boolean {
  const read = (name: string) => attribute(submitter, `form${name}`) ?? attribute(form, name);
  return read('method')?.toLowerCase() !== 'dialog' && isOtherTab(read('target'));
}

export const linkLeavesTab = (node: EventTarget) =>
  (node instanceof HTMLAnchorElement || node instanceof HTMLAreaElement) &&
  node.hasAttribute('href') &&
  (node.hasAttribute('download') || isOtherTab(node.getAttribute('target')));
