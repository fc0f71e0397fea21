const { apply } = Reflect;

export type Callable = (...args: unknown[]) => unknown;

/** Wraps functions of the page's world for the length of an action. */
export class Wrappers {
  private readonly undo: (() => void)[] = [];
  private active = true;

  /** `call` runs in place of the function. It runs inside the page's code, so it can rely on no built-in method. */
  replace(owner: object | undefined, name: string, call: (original: () => unknown, args: unknown[]) => unknown): void {
    const holder = owner as Record<string, Callable | undefined> | undefined;
    const original = holder?.[name];
    if (!holder || typeof original !== 'function') return;
    const handler = Object.create(null) as ProxyHandler<Callable>;
    handler.apply = (target, self, args: unknown[]) =>
      this.active ? call(() => apply(target, self, args), args) : apply(target, self, args);
    const wrapper = new Proxy(original, handler);
    Reflect.set(holder, name, wrapper);
    this.undo.push(() => holder[name] === wrapper && Reflect.set(holder, name, original));
  }

  /** Calls `note` after each call. Whatever that throws, the page gets its result. */
  observe(owner: object | undefined, name: string, note: (result: unknown, args: unknown[]) => void): void {
    this.replace(owner, name, (original, args) => {
      const result = original();
      try {
        note(result, args);
      } catch {
        // The call goes untracked.
      }
      return result;
    });
  }

  /** Cleans up something else along with the wrappers. */
  onEnd(step: () => void): void {
    this.undo.push(step);
  }

  end(): void {
    this.active = false;
    for (const step of this.undo.splice(0)) {
      try {
        step();
      } catch {
        // A frame has gone to another origin.
      }
    }
  }
}
