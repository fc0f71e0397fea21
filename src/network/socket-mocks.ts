import { randomUUID } from 'node:crypto';
import { within } from '../base/async';
import { ignore } from '../base/errors';
import { Disposables } from '../base/events';
import type { Frame } from '../browser/frames';
import type { Tab } from '../browser/tab';
import { Handle, callScript, callSource } from '../cdp/injected';
import { SOCKET_MOCK_BINDING, type SocketMock } from '../protocol/socket-mocks';
import type { Mocks } from './mocks';

/** A page that shows a dialog answers nothing, and gets the rules once it is free. */
const SETUP_TIMEOUT_MS = 1000;
const OBJECT_GROUP = 'web-debug-sockets';

/** Keeps one caller's WebSocket rules in force in one tab. */
export class SocketMocks {
  private readonly scope = randomUUID();
  private readonly installed = new Disposables();
  private known: number[] = [];

  constructor(
    private readonly tab: Tab,
    private readonly inForce: () => Mocks,
  ) {}

  private get mocks(): Mocks {
    return this.inForce();
  }

  async apply(): Promise<void> {
    const { tab, mocks, scope, known } = this;
    const rules = mocks.socketRules(tab.url);
    this.known = rules.map(({ id }) => id);
    if (this.known.join() === known.join()) return;
    this.installed.dispose();
    const pending: Promise<unknown>[] = [];
    if (rules.length) this.installed.add(this.installInNewDocuments(rules, pending));
    for (const frame of tab.frames.main.subtree()) {
      const own = mocks.socketRules(frame.siteUrl);
      const world = { uniqueContextId: frame.context?.uniqueId };
      if (!frame.context) continue;
      pending.push(callScript(frame.session, world, 'socket-mocks.setRules', [scope, own]));
      pending.push(
        ...own.filter(({ id, messages }) => messages && !known.includes(id)).map((rule) => this.deliver(frame, rule)),
      );
    }
    await within(SETUP_TIMEOUT_MS, Promise.allSettled(pending));
  }

  private installInNewDocuments(rules: SocketMock[], pending: Promise<unknown>[]) {
    const { tab, mocks, installed } = this;
    const call = callSource('socket-mocks.setRules', [this.scope, rules]);
    // The script cannot ask which sites are approved, so it keeps to local pages and the one that the rule was made in.
    const origin = URL.canParse(tab.url) ? new URL(tab.url).origin : '';
    const source = `if(origin===${JSON.stringify(origin)}||/^(127\\.[\\d.]+|\\[::1\\]|(.+\\.)?localhost|)$/.test(new URL(origin==="null"?location.href:origin).hostname))${call}`;
    return tab.eachTarget(({ session, type }) => {
      if (type !== 'page' && type !== 'iframe') return;
      session.post('Runtime.addBinding', { name: SOCKET_MOCK_BINDING });
      const added = session.send('Page.addScriptToEvaluateOnNewDocument', { source }).catch(ignore);
      pending.push(added);
      installed.add(
        session.on(
          'Runtime.bindingCalled',
          ({ name, payload }) => name === SOCKET_MOCK_BINDING && mocks.countHits(Number(payload), 1),
        ),
        {
          dispose: () =>
            void added.then((script) => script && session.post('Page.removeScriptToEvaluateOnNewDocument', script)),
        },
      );
    });
  }

  private async deliver({ session, context }: Frame, rule: SocketMock): Promise<void> {
    const request = {
      expression: 'WebSocket.prototype',
      contextId: context?.id,
      objectGroup: OBJECT_GROUP,
      silent: true,
    };
    try {
      const { result } = await session.send('Runtime.evaluate', request);
      const { objects } = await session.send('Runtime.queryObjects', {
        prototypeObjectId: result.objectId ?? '',
        objectGroup: OBJECT_GROUP,
      });
      const sockets = new Handle(objects.objectId);
      this.mocks.countHits(rule.id, await callScript(session, sockets, 'socket-mocks.deliver', [sockets, rule]));
    } finally {
      session.post('Runtime.releaseObjectGroup', { objectGroup: OBJECT_GROUP });
    }
  }
}
