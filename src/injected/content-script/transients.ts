import { squash } from './visibility';

const MAX_MESSAGE_LENGTH = 200;
const MAX_RECORDED_MESSAGES = 30;
const MAX_REPORTED_MESSAGES = 2;
const LIVE = '[role=alert], [role=status], [aria-live]';
// Progress messages are not worth reporting once they have gone.
const PROGRESS = /(…|\.\.\.)$|^loading|^\P{L}*$/iu;

/** Short messages that came and went during an action, which no outline before or after it would show. */
export class Transients {
  private readonly noted: { node: Node; parent: Node; text: string; isLive: boolean }[] = [];
  private readonly earlier = new Set<string>();

  note({ type, target, addedNodes, removedNodes }: MutationRecord): void {
    if (type === 'attributes' || this.noted.length >= MAX_RECORDED_MESSAGES) return;
    // What was there at the start may be re-rendered before its removal, which the outline diff already reports.
    for (const node of [...removedNodes].slice(0, MAX_RECORDED_MESSAGES)) {
      const text = squash(node.textContent);
      if (!this.noted.some((message) => message.text === text)) this.earlier.add(text);
    }
    for (const node of type === 'childList' ? [...addedNodes].slice(0, MAX_RECORDED_MESSAGES) : [target]) {
      const element = node instanceof Element ? node : node.parentElement;
      const text = node instanceof Comment ? '' : squash(node.textContent);
      if (
        !element ||
        text.length > MAX_MESSAGE_LENGTH ||
        PROGRESS.test(text) ||
        this.earlier.has(text) ||
        !element.checkVisibility()
      )
        continue;
      this.noted.push({
        node,
        parent: target,
        text,
        isLive: element.closest(LIVE) !== null || element.querySelector(LIVE) !== null,
      });
    }
  }

  gone(clocks: Element[]): string[] {
    const left = this.noted.filter(
      ({ node, parent, text }) =>
        !clocks.some((clock) => clock.contains(parent)) &&
        !(node.isConnected && (node instanceof Element || squash(node.textContent) === text)),
    );
    const page = left.length ? squash(document.body?.innerText).toLowerCase() : '';
    const gone = left
      .filter(({ text }) => !page.includes(text.toLowerCase()))
      .sort((a, b) => Number(b.isLive) - Number(a.isLive));
    return [...new Set(gone.map(({ text }) => text))].slice(0, MAX_REPORTED_MESSAGES);
  }
}
