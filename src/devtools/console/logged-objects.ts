import type { Protocol } from 'devtools-protocol';
import { sleep } from '../../base/async';
import { BoundedBuffer } from '../../base/bounded-buffer';
import { ignore } from '../../base/errors';
import type { CdpSession } from '../../cdp/session';
import { formatCall, type Formatted } from '../../monitors/console-format';
import { MAX_MESSAGE_LENGTH, valueText } from '../../monitors/console-text';
import type { TabHistory } from '../../monitors/history';
import { MESSAGES_KEPT_BY_BROWSER } from '../../monitors/object-release';

type Value = Protocol.Runtime.RemoteObject;

export const OBJECT_GROUP = 'web-debug-panel';
/** As many as the browser itself keeps for its console, so that ours pin no more memory. */
const MAX_MESSAGES = MESSAGES_KEPT_BY_BROWSER;
const LONG_TEXT_LIMITS = { count: 200, bytes: 32 * 1024 * 1024 };
const BATCH_INTERVAL_MS = 10;

interface Logged {
  id: number;
  session: CdpSession;
  /** Its objects, each with its place among the call's arguments. */
  objects: { arg: number; objectId: string }[];
  /** An array in the page that holds the objects of several messages, this one's from `offset`. */
  batch?: { objectId: Promise<string | undefined>; lastId: number };
  offset?: number;
}

const hasMembers = ({ objectId, type }: Value) => objectId !== undefined && type !== 'symbol';
const isLong = ({ value }: Value) => typeof value === 'string' && value.length > MAX_MESSAGE_LENGTH;

/** What records leave out of console calls: their objects, which the monitors release, and the rest of long texts. */
export class LoggedObjects {
  private readonly longTexts = new BoundedBuffer<{ id: number; args: Value[] }>(LONG_TEXT_LIMITS);
  private readonly messages = new BoundedBuffer<Logged>({ count: MAX_MESSAGES, bytes: Infinity }, (logged) => {
    const { id, session, batch } = logged;
    if (batch?.lastId === id)
      void batch.objectId.then((objectId) => objectId && session.post('Runtime.releaseObject', { objectId }));
  });

  /** Its listeners must come after those of the monitors, which record the message first. */
  watch(session: CdpSession, historyOf: () => TabHistory | undefined): void {
    /** By context, since one call takes the objects of one context only. */
    const waiting = new Map<number, Logged[]>();
    const keep = (args: Value[], time: number, context: number) => {
      const [withObjects, long] = [args.some(hasMembers), args.some(isLong)];
      const history = withObjects || long ? historyOf() : undefined;
      const id = history?.lastRunId ?? 0;
      if (history?.message(id)?.time !== time || this.has(id)) return;
      if (long) this.longTexts.put({ id, args }, 2 * args.reduce((sum, { value }) => sum + String(value).length, 0));
      if (!withObjects) return;
      const objects = args.flatMap((value, arg) => (hasMembers(value) ? { arg, objectId: value.objectId ?? '' } : []));
      const logged = { id, session, objects };
      this.messages.put(logged, 0);
      const queue = waiting.get(context);
      if (!queue) void this.retain(session, waiting.set(context, [logged]), context);
      else if (queue.push(logged) > 2 * MAX_MESSAGES) queue.splice(0, MAX_MESSAGES);
    };
    session.on('Runtime.consoleAPICalled', (call) => keep(call.args, call.timestamp, call.executionContextId));
    session.on('Runtime.exceptionThrown', ({ timestamp, exceptionDetails: { exception, executionContextId } }) => {
      if (exception?.objectId && executionContextId) keep([exception], timestamp, executionContextId);
    });
  }

  has(id: number): boolean {
    return this.messages.get(id) !== undefined;
  }

  /** The text of a message that its record has cut. */
  wholeText(id: number): Formatted | undefined {
    const args = this.longTexts.get(id)?.args;
    return args && formatCall(args, args.map(valueText));
  }

  /** A message's objects, as they are now. It rejects once their page has gone. */
  async read(id: number): Promise<{ session: CdpSession; value: Value; arg: number }[]> {
    const { session, objects = [], batch, offset = 0 } = this.messages.get(id) ?? {};
    if (!session) return [];
    const array = await batch?.objectId;
    const read = async ({ arg, objectId }: Logged['objects'][number], at: number) => {
      const { result } = await session.send(
        'Runtime.callFunctionOn',
        {
          objectId: array ?? objectId,
          functionDeclaration: array ? `function () { return this[${offset + at}] }` : 'function () { return this }',
          objectGroup: OBJECT_GROUP,
          generatePreview: true,
          silent: true,
        },
        { timeout: 5000 },
      );
      return { session, value: result, arg };
    };
    return Promise.all(objects.map(read));
  }

  /** One command at a time takes all that is waiting, so a flood costs the page only a few. */
  private async retain(session: CdpSession, waiting: Map<number, Logged[]>, context: number): Promise<void> {
    const queue = waiting.get(context) ?? [];
    while (queue.length) {
      const messages = queue.splice(0).filter(({ id }) => this.has(id));
      const objects = messages.flatMap((logged) => logged.objects.map(({ objectId }) => ({ objectId })));
      if (!objects.length) break;
      const objectId = session
        .send('Runtime.callFunctionOn', {
          ...objects[0],
          functionDeclaration: '(...values) => values',
          arguments: objects,
          objectGroup: OBJECT_GROUP,
          silent: true,
        })
        .then(({ result }) => result.objectId, ignore);
      const batch = { objectId, lastId: messages.at(-1)?.id ?? 0 };
      messages.reduce((offset, logged) => Object.assign(logged, { batch, offset }).offset + logged.objects.length, 0);
      await Promise.all([objectId, sleep(BATCH_INTERVAL_MS)]);
    }
    waiting.delete(context);
  }
}
