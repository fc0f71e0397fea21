export interface Disposable {
  dispose(): void;
}

const errorHandlers = new Set<(error: unknown) => void>();

/** Receives what any listener or `dispose` throws. Without a handler, errors go to stderr. */
export function onListenerError(handler: (error: unknown) => void): Disposable {
  errorHandlers.add(handler);
  return { dispose: () => errorHandlers.delete(handler) };
}

function report(error: unknown): void {
  if (errorHandlers.size === 0) console.error(error);
  for (const handler of errorHandlers) handler(error);
}

/** Owns listeners and other resources, and releases them together. */
export class Disposables implements Disposable {
  private readonly owned: Disposable[] = [];

  add(...items: Disposable[]): void {
    this.owned.push(...items);
  }

  dispose(): void {
    for (const item of this.owned.splice(0).reverse()) {
      try {
        item.dispose();
      } catch (error) {
        report(error);
      }
    }
  }
}

export class Emitter<T = void> {
  private readonly listeners = new Set<(value: T) => void>();

  get listened(): boolean {
    return this.listeners.size > 0;
  }

  on(listener: (value: T) => void): Disposable {
    this.listeners.add(listener);
    return { dispose: () => this.listeners.delete(listener) };
  }

  /** Never throws: a failing listener is reported, and the others still run. */
  emit(value: T): void {
    for (const listener of [...this.listeners]) {
      try {
        listener(value);
      } catch (error) {
        report(error);
      }
    }
  }
}
