export interface LiveFrame {
  /** A JPEG, in base64. */
  data: string;
  /** The page's viewport in CSS pixels, which input is measured in. */
  width: number;
  height: number;
}

export interface LiveState {
  url: string;
  loading: boolean;
  canGoBack: boolean;
  canGoForward: boolean;
  takenOver: boolean;
  /** What the element that is being picked is for. */
  picking?: 'chat' | 'why';
  /** The selector of the element that was last picked. */
  picked?: string;
  paused: boolean;
  crashed: boolean;
  dialog?: { type: string; message: string; default_text?: string };
}

export const MOUSE_BUTTONS = ['none', 'left', 'middle', 'right', 'back', 'forward'] as const;

/** `modifiers` is the protocol's mask: Alt 1, Control 2, Meta 4, Shift 8. */
export type LiveInput =
  | {
      kind: 'mouse';
      type: 'mousePressed' | 'mouseReleased' | 'mouseMoved';
      x: number;
      y: number;
      button: (typeof MOUSE_BUTTONS)[number];
      buttons: number;
      clickCount: number;
      modifiers: number;
    }
  | { kind: 'wheel'; x: number; y: number; deltaX: number; deltaY: number; modifiers: number }
  | { kind: 'key'; down: boolean; key: string; code: string; keyCode: number; modifiers: number }
  | { kind: 'text'; text: string };

/** The options of an open `<select>`. Its menu is a window of its own, which the stream does not show. */
export interface SelectMenu {
  options: { label: string; disabled: boolean }[];
  selected: number;
}

export interface PickedElement {
  /** Matches it alone, within its document or shadow root. */
  selector: string;
  /** The start of its markup. */
  html: string;
}
