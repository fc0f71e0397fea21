import { Disposables, Emitter, type Disposable } from '../base/events';
import type { HostMessage, PanelKind } from '../protocol/panels';
import { BACKENDS } from './backends';
import type { PanelContext, PanelServices } from './context';
import { forPeople } from './failures';
import { abilitiesOf } from './host';
import { envelope, handle, type Handlers } from './requests';
import { allTranslations } from './text';

/** Answers one panel's requests. Each one gets a reply, whether it worked or not. */
export class PanelConnection implements Disposable {
  private readonly owned = new Disposables();
  private readonly visibilityChanged = new Emitter();
  private disposed = false;
  private handlers: Handlers;

  constructor(
    private readonly services: PanelServices,
    private readonly kind: PanelKind,
    private readonly deliver: (message: HostMessage) => void,
    private visible = true,
  ) {
    this.handlers = this.commonHandlers();
  }

  async receive(message: unknown): Promise<void> {
    const request = envelope.safeParse(message).data;
    if (!request) return this.services.log.warn('A panel sent a message that is not a request.');
    try {
      this.send({ id: request.id, result: await handle(this.handlers, request.method, request.params) });
    } catch (error) {
      this.send({ id: request.id, error: forPeople(error) });
    }
  }

  setVisible(visible: boolean): void {
    if (visible === this.visible) return;
    this.visible = visible;
    this.visibilityChanged.emit();
  }

  dispose(): void {
    this.disposed = true;
    this.owned.dispose();
  }

  private send(message: HostMessage): void {
    if (!this.disposed) this.deliver(message);
  }

  private commonHandlers(): Handlers {
    const { focus, host } = this.services;
    return {
      // A panel that is moved to another window loads again, so each `hello` builds a new backend.
      hello: () => {
        const context = this.context();
        this.owned.dispose();
        this.owned.add(focus.changed.on(() => context.post('browser', focus.describe())));
        this.handlers = { ...this.commonHandlers(), ...BACKENDS[this.kind](context) };
        return { browser: focus.describe(), strings: allTranslations(), abilities: abilitiesOf(host) };
      },
      command: ({ name, tabId }) => host.commands[name]?.(tabId),
      copy: ({ text }) => host.copy(text),
    };
  }

  private context(): PanelContext {
    const { owned, visibilityChanged } = this;
    return {
      ...this.services,
      owned,
      visibilityChanged,
      visible: () => this.visible,
      untilVisible: () =>
        new Promise((resolve) => {
          if (this.visible) return resolve();
          const watch = visibilityChanged.on(() => resolve(watch.dispose()));
        }),
      post: (event, data) => this.send({ event, data } as HostMessage),
    };
  }
}
