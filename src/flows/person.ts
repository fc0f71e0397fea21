import path from 'node:path';
import { ignore } from '../base/errors';
import { Disposables, type Disposable } from '../base/events';
import type { Tab } from '../browser/tab';
import { callScript, callSource } from '../cdp/injected';
import type { CdpSession } from '../cdp/session';
import type { PersonEvent } from '../protocol/devtools';
import { locatorOf, type RawStep, type Unrepeatable } from './steps';

const worldName = 'web-debug-recorder';
const BINDING = 'webDebugRecord';

function listenIn(session: CdpSession, onEvent: (event: PersonEvent) => void): Disposable {
  const contexts = new Set<number>();
  const owned = new Disposables();
  session.post('Runtime.addBinding', { name: BINDING, executionContextName: worldName });
  const source = callSource('recorder.start', [BINDING]);
  const added = session
    .send('Page.addScriptToEvaluateOnNewDocument', { source, worldName, runImmediately: true })
    .catch(ignore);
  owned.add(
    session.on(
      'Runtime.executionContextCreated',
      ({ context }) => context.name === worldName && contexts.add(context.id),
    ),
    session.on('Runtime.executionContextDestroyed', ({ executionContextId }) => contexts.delete(executionContextId)),
    session.on(
      'Runtime.bindingCalled',
      ({ name, payload }) => name === BINDING && onEvent(JSON.parse(payload) as PersonEvent),
    ),
    {
      dispose() {
        void added.then((script) => script && session.post('Page.removeScriptToEvaluateOnNewDocument', script));
        for (const executionContextId of contexts)
          callScript(session, { executionContextId }, 'recorder.stop', []).catch(ignore);
      },
    },
  );
  return owned;
}

/** Reports the clicks, drags, edits and keys in a tab. It listens in an isolated world, out of the page's reach. */
export function listenToPerson(tab: Tab, onEvent: (event: PersonEvent) => void): Disposable {
  const owned = new Disposables();
  owned.add(
    tab.eachTarget(
      ({ session, type }) => (type === 'page' || type === 'iframe') && owned.add(listenIn(session, onEvent)),
    ),
  );
  return owned;
}

export function personStep(event: PersonEvent, tab: Tab): RawStep | Unrepeatable {
  const element = locatorOf(event.element, event.frame);
  if (event.kind === 'upload') {
    const value = event.names.length ? (tab.state.actionHistory.chosenFiles ?? []) : [];
    return value.map((file) => path.basename(file)).join('/') === event.names.join('/')
      ? { step: { tool: 'fill', fields: [{ element, value }] }, secrets: [], uploads: [0] }
      : { unrepeatable: `the upload of ${event.names.join(', ')}, whose path the browser does not tell` };
  }
  if (event.kind === 'drag') {
    const { to, dx, dy } = event;
    const moved = to
      ? { to: locatorOf(to, event.frame), arguments: { action: 'drag' as const } }
      : { arguments: { action: 'drag' as const, dx, dy } };
    return { step: { tool: 'mouse_action', element, ...moved }, secrets: [] };
  }
  if (event.kind === 'click')
    return {
      step: { tool: 'click', element, arguments: event.count > 1 ? { count: Math.min(3, event.count) } : undefined },
      secrets: [],
    };
  if (event.kind === 'press') {
    const target = element.tag === 'body' ? undefined : element;
    return {
      step: { tool: 'keyboard_action', element: target, arguments: { action_type: 'press', key: event.key } },
      secrets: [],
    };
  }
  const secrets: RawStep['secrets'] = event.element.secret ? [[String(event.value), element.name ?? 'password']] : [];
  return { step: { tool: 'fill', fields: [{ element, value: event.value }] }, secrets };
}
