import { ToolError } from '../../base/errors';
import { quote } from '../../base/text';
import { PageDocument } from '../../page/document';
import { toPageBox } from '../../page/frame-geometry';
import { sendInput } from '../../page/live/input';
import { FIND_TIMEOUT_MS, nextPageChange } from '../../page/locate';
import type { Operation } from '../../page/operation';
import { callInDocument } from '../../page/scripts';
import type { Point } from '../../protocol/content-script';
import type { PointerTarget } from '../../protocol/journal';
import { framePath } from '../steps';
import { isPress, type PersonInput } from './past';

/** Longer pauses within a gesture are shortened to this, which is still enough for a menu to open on hover. */
const MAX_PAUSE_MS = { hover: 350, other: 120 };
/** How long an element at the right place may take to get its text, which can differ for good, as a time does. */
const TEXT_TIMEOUT_MS = 1500;

export function documentAt(op: Operation, path: string | undefined): PageDocument {
  const { main } = op.tab.frames;
  const frame =
    path === undefined ? main : op.readableFrames().find((one) => one.parent && framePath(one.url) === path);
  if (!frame) throw new ToolError('E_NOT_FOUND', `The frame ${path} is not there`, 'Repeat the step by hand.');
  return PageDocument.of(frame);
}

/** Sends a person's recorded input to a tab. The pointer goes to the same elements, wherever they are now. */
export class PersonRepeater {
  /** From the recorded coordinates to those of the tab, as of the last element that the pointer was on. */
  private shift: Point = { x: 0, y: 0 };

  constructor(
    private readonly op: Operation,
    private readonly call: (tool: string, args: object) => Promise<unknown>,
  ) {}

  async repeat(inputs: PersonInput[]): Promise<void> {
    for (const [at, input] of inputs.entries()) {
      const started = performance.now();
      await this.send(input);
      const isHover = input.kind === 'mouse' && input.type === 'mouseMoved' && !input.buttons;
      const pause = Math.min((inputs[at + 1]?.time ?? 0) - input.time, MAX_PAUSE_MS[isHover ? 'hover' : 'other']);
      const left = pause - (performance.now() - started);
      if (left > 0) await this.op.sleep(left);
    }
  }

  private async send({ time: _time, frame, ...input }: PersonInput): Promise<unknown> {
    const { op } = this;
    const doc = documentAt(op, frame);
    op.sites.checkAct(doc.frame.siteUrl);
    switch (input.kind) {
      case 'key':
        return op.wait(sendInput(op.tab, input));
      case 'value':
        return callInDocument(op, doc, 'repeat.setValue', [input.path, input.value]);
      case 'scroll':
        return callInDocument(op, doc, 'repeat.scroll', [input.path, input.left, input.top]);
      case 'drop':
        return this.call('mouse_action', { action: 'drag', selector: input.from.at(-1), to: input.to.at(-1) });
      case 'traverse':
        return op.send('Runtime.evaluate', { expression: `history.go(${input.delta})` });
      case 'resize':
        return this.resize(input);
      default: {
        const { target, ...event } = input;
        if (target && !(await this.aim(doc, target, isPress({ ...input, time: 0 })))) return undefined;
        return op.wait(sendInput(op.tab, { ...event, x: event.x + this.shift.x, y: event.y + this.shift.y }));
      }
    }
  }

  /** A real window has kept its last size. */
  private async resize({ width, height }: { width: number; height: number }): Promise<void> {
    const { tab } = this.op;
    if (tab.viewport && !tab.viewport.mobile) await this.op.wait(tab.setViewport({ ...tab.viewport, width, height }));
  }

  /** A press waits for its element. What the pointer only passed over may be missing. */
  private async aim(doc: PageDocument, target: PointerTarget, isPressed: boolean): Promise<boolean> {
    const { op } = this;
    for (const started = performance.now(); ; await nextPageChange(op)) {
      const waited = performance.now() - started;
      const found = await callInDocument(op, doc, 'repeat.find', [target, isPressed]);
      if (found && (found.same || !isPressed || waited > TEXT_TIMEOUT_MS)) {
        const { x, y } = (await toPageBox(op, doc.frame))({ x: found.x, y: found.y, width: 0, height: 0 });
        this.shift = { x: x - target.x, y: y - target.y };
        return true;
      }
      if (!isPressed) return false;
      if (waited < FIND_TIMEOUT_MS) continue;
      const name = target.text ? quote(target.text) : 'The element that was clicked';
      throw new ToolError('E_SELECTOR_NOT_FOUND', `${name} is not there`, 'Repeat the step by hand.');
    }
  }
}
