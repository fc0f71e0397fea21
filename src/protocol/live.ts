export interface LiveFrame {
  /** A JPEG, in base64. */
  data: string;
  /** The page's viewport in CSS pixels, which input is measured in. */
  width: number;
  height: number;
}

export interface LiveState {
  tabId: number;
  url: string;
  /** The address holds no secret, so the panel may keep it for Reopen. */
  mayRemember: boolean;
  loading: boolean;
  canGoBack: boolean;
  canGoForward: boolean;
  takenOver: boolean;
  /** What the element that is being picked is for. */
  picking?: 'chat' | 'why';
  picks: ElementPick[];
  paused: boolean;
  crashed: boolean;
  dialog?: { type: string; message: string; default_text?: string };
  signIn?: SignIn;
  /** What is emulated, in a few words. */
  emulation?: string;
  device?: string;
}

/** A server's request for a user name and a password. */
export interface SignIn {
  /** The request that was refused. */
  id: number;
  origin: string;
  /** The page is loaded again once there is a login. A script's own request is for the script to repeat. */
  reloads: boolean;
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
  | { kind: 'key'; down: boolean; key: string; code: string; keyCode: number; modifiers: number; isMac?: boolean }
  | { kind: 'text'; text: string };

export interface SelectMenu {
  /** Without the hidden ones, so each has its index in the `<select>`. */
  options: { index: number; label: string; group?: string; disabled: boolean }[];
  selected: number;
}

/** The picker of a date, time or colour field. */
export interface ValuePicker {
  type: string;
  value: string;
  min: string;
  max: string;
  step: string;
}

/** What a field opens in a window of its own, which the stream does not show. */
export type FieldPopup = SelectMenu | ValuePicker;

export interface PickedElement {
  /** Matches it alone, within its document or shadow root. */
  selector: string;
  /** The start of its markup. */
  html: string;
}

export const MAX_COMMENT_LENGTH = 2000;

/** An element that the user has picked to show to an agent. */
export interface ElementPick extends PickedElement {
  id: number;
  url: string;
  comment: string;
  /** Where it is written, as `src/cart.tsx:12:5`. */
  source?: string;
  component?: string;
}
