export interface Disposable {
  dispose(): void;
}

/** Owns listeners and other resources, and releases them together. */
export class Disposables implements Disposable {
  private readonly owned: Disposable[] = [];

  add(...items: Disposable[]): void {
    this.owned.push(...items);
  }

  dispose(): void {
    for (const item of this.owned.splice(0).reverse()) item.dispose();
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

  emit(value: T): void {
    for (const listener of [...this.listeners]) listener(value);
  }
}
