import type { tabs } from '../tools/browser/tabs';
import type { CompletedCall } from '../tools/call-log';
import type { emulate } from '../tools/devtools/emulate';
import type { storage } from '../tools/devtools/storage';
import type { pageMonitor } from '../tools/monitors/page-monitor';
import type { click } from '../tools/page/click';
import type { executeJs } from '../tools/page/execute-js';
import type { fill } from '../tools/page/fill';
import type { handleDialog } from '../tools/page/handle-dialog';
import type { keyboardAction } from '../tools/page/keyboard-action';
import type { keyboardShortcut } from '../tools/page/keyboard-shortcut';
import type { mouseAction } from '../tools/page/mouse-action';
import type { navigate } from '../tools/page/navigate';
import type { waitFor } from '../tools/page/wait-for';

type KnownTool =
  | typeof navigate
  | typeof click
  | typeof fill
  | typeof keyboardAction
  | typeof keyboardShortcut
  | typeof mouseAction
  | typeof waitFor
  | typeof handleDialog
  | typeof executeJs
  | typeof storage
  | typeof emulate
  | typeof pageMonitor
  | typeof tabs;
type Types = { [T in KnownTool as T['name']]: NonNullable<T['types']> };

export const STEP_TOOLS = [
  'navigate',
  'click',
  'fill',
  'keyboard_action',
  'keyboard_shortcut',
  'mouse_action',
  'wait_for',
  'handle_dialog',
  'execute_js',
  'emulate',
  'page_monitor',
  'storage',
  'tabs',
] as const satisfies (keyof Types)[];

export type StepTool = (typeof STEP_TOOLS)[number];
export type ArgsOf<T extends keyof Types> = Types[T]['args'];
export type ResultOf<T extends keyof Types> = Types[T]['data'];

/** The name of an argument of any of these tools. */
export type ArgumentName<T extends StepTool = StepTool> = T extends unknown ? keyof ArgsOf<T> : never;

/** A completed call, typed by its tool's schema and result. Checking `tool` narrows the rest. */
export type Call<T extends keyof Types = StepTool> = T extends unknown
  ? { tool: T; args: ArgsOf<T>; data: ResultOf<T> }
  : never;

/** The dispatcher parsed the arguments with this tool's schema, so the name vouches for the types. */
export function asCallOf<T extends keyof Types>(tools: readonly T[], call: CompletedCall): Call<T> | undefined {
  return tools.some((name) => name === call.tool) ? (call as unknown as Call<T>) : undefined;
}

/** The argument that selects the element a tool acts on. */
export const SELECTOR_ARGUMENT: { [T in StepTool]?: ArgumentName<T> } = {
  click: 'selector',
  keyboard_action: 'target_selector',
  keyboard_shortcut: 'target_selector',
  mouse_action: 'selector',
  wait_for: 'selector',
  execute_js: 'selector',
};
