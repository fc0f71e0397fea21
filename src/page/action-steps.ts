/** What the code that sends an action's input can ask of `act`, which observes it. */
export interface ActionSteps {
  /** True once, if the plan's `guardsPress` has just put the guard on its target. */
  takeGuard(): boolean;
  /** Waits for what the action has started so far. With `final`, it will start nothing more. */
  settle(options?: { final: boolean }): Promise<void>;
  /** Says that a navigation is about to start, for one that fires no event in the page first. */
  expectNavigation(): void;
  /** The answer, or undefined once the page has begun to navigate. */
  unlessNavigating<T>(answer: Promise<T>): Promise<T | undefined>;
}
