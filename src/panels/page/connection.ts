import * as z from 'zod';
import type { Disposable } from '../../base/events';
import { productVersion } from '../../base/product';
import { PANELS, type PanelKind } from '../../protocol/panels';
import type { EngineMessage } from '../../protocol/ui';
import { PanelConnection } from '../connection';
import { forPeople } from '../failures';
import type { SharedServices } from '../services';
import { PageHost } from './host';

const panel = z.enum(PANELS);
const MESSAGE = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('panel'), panel, message: z.unknown() }),
  z.strictObject({ type: z.literal('visible'), panels: z.array(panel) }),
  z.strictObject({ type: z.literal('openUrl'), url: z.string() }),
  z.strictObject({
    type: z.literal('openSource'),
    place: z.strictObject({ file: z.string(), line: z.int(), column: z.int() }),
  }),
  z.strictObject({ type: z.literal('files'), files: z.array(z.strictObject({ name: z.string(), data: z.string() })) }),
]);

/** One page of `web-debug ui`, with the panels that it has loaded. */
export class PageConnection implements Disposable {
  private readonly host: PageHost;
  private readonly panels = new Map<PanelKind, PanelConnection>();
  private visible: PanelKind[] = [];

  constructor(
    private readonly services: SharedServices,
    private readonly send: (message: EngineMessage) => void,
  ) {
    this.host = new PageHost(services, send);
    send({ type: 'ready', version: productVersion() });
  }

  async receive(json: string): Promise<void> {
    try {
      await this.handle(MESSAGE.parse(JSON.parse(json)));
    } catch (error) {
      this.send({ type: 'notice', text: forPeople(error), failed: true });
    }
  }

  dispose(): void {
    for (const connection of this.panels.values()) connection.dispose();
    this.host.dispose();
  }

  private async handle(message: z.infer<typeof MESSAGE>): Promise<void> {
    switch (message.type) {
      case 'panel':
        return this.connect(message.panel).receive(message.message);
      case 'visible':
        this.visible = message.panels;
        return this.panels.forEach((connection, kind) => connection.setVisible(this.visible.includes(kind)));
      case 'openUrl':
        return this.services.tools.navigate({ url: message.url });
      case 'openSource':
        return this.host.openSource(message.place);
      case 'files':
        return this.host.uploads.receive(message.files);
    }
  }

  private connect(panel: PanelKind): PanelConnection {
    const connection =
      this.panels.get(panel) ??
      new PanelConnection(
        { ...this.services, host: this.host },
        panel,
        (message) => this.send({ type: 'panel', panel, message }),
        this.visible.includes(panel),
      );
    this.panels.set(panel, connection);
    return connection;
  }
}
