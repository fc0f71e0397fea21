import { ignore } from '../../base/errors';
import type { Disposable } from '../../base/events';
import type { Frame } from '../../browser/frames';
import type { Tab } from '../../browser/tab';
import type { FieldPopup, LiveInput } from '../../protocol/live';
import { FileChooser } from './file-chooser';
import { callHelper } from './helpers';
import { forwardInput, selectedText } from './input';

/** A person's input to one tab, kept in order. Whatever is still queued can reach no other tab. */
export class Operator implements Disposable {
  private readonly chooser: FileChooser | undefined;
  /** What the next input must wait for. */
  private ready = Promise.resolve();
  private handled = Promise.resolve();
  private popupFrame: Frame | undefined;

  constructor(
    readonly tab: Tab,
    chooseFiles: (several: boolean) => PromiseLike<string[] | undefined>,
  ) {
    this.chooser = tab.defaultViewport && new FileChooser(tab, chooseFiles);
  }

  /** Resolves with the menu or picker that the input opened, if any. */
  async send(input: LiveInput, { asTouch = false } = {}): Promise<FieldPopup | undefined> {
    const isPress =
      input.kind === 'mouse'
        ? input.type === 'mousePressed'
        : input.kind === 'key' && input.down && /^( |Enter)$/.test(input.key);
    // Later input waits too, so that it stays in order.
    if (isPress) this.ready = Promise.all([this.ready, this.chooser?.expect()]).then(ignore);
    const sent = this.ready.then(() => forwardInput(this.tab, input, { asTouch }));
    const handled = sent.then(ignore, ignore);
    this.handled = Promise.all([this.handled, handled]).then(ignore);
    // Chrome hit-tests a click asynchronously, so keys could overtake the press that moves the focus.
    if (input.kind === 'mouse' && isPress) this.ready = handled;
    const opened = await sent;
    if (opened) this.popupFrame = opened.frame;
    return opened?.popup;
  }

  /** Answers the last popup, with an option's index or a picker's value. */
  async choose(choice: number | string): Promise<void> {
    if (this.popupFrame) await callHelper(this.popupFrame, 'live.choose', choice);
  }

  async selectedText(): Promise<string | undefined> {
    // Evaluation overtakes queued input, such as the Select All just before.
    await this.handled;
    return selectedText(this.tab);
  }

  dispose(): void {
    this.chooser?.dispose();
  }
}
