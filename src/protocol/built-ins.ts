/** The property of a page's global object that holds its `BuiltIns`. It is not enumerable. */
export const BUILT_INS = '__webDebugBuiltIns';

/** The globals that our main-world code gets as they were before the page ran. */
export const GLOBAL_NAMES = (
  'Object Array ArrayBuffer String Number Boolean Symbol Function Date RegExp Error JSON Math Reflect Proxy Promise ' +
  'Map Set WeakMap WeakSet WeakRef Response Event CustomEvent UIEvent EventTarget Node Text Element HTMLElement ' +
  'ShadowRoot NodeFilter MutationObserver CSSTransition Performance performance setTimeout getComputedStyle matchMedia'
).split(' ');

export interface BuiltIns {
  /** Runs a synchronous task with the browser's own methods in place of the page's, and gives it the globals. */
  run<T>(task: (globals: object) => T): T;
}
