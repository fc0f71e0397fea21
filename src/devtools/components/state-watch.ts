import type { ChangedState, StateWatch } from '../../actions/context';
import { within } from '../../base/async';
import { ignore } from '../../base/errors';
import { callScript } from '../../cdp/injected';
import type { PageDocument } from '../../page/document';
import type { Operation } from '../../page/operation';
import type { Workspace } from '../../sources/workspace';
import { Places } from './places';
import { ComponentReader } from './reader';

/** Only proxies and closures that are new since the last action need more than one. */
const SNAPSHOT_ROUNDS = 6;
const TIMEOUT_MS = 4000;
const REPORT_RESERVE_MS = 200;

/** Copies the app's state before an action, in case the page will not show what the action did. It never fails. */
export function watchState(op: Operation, doc: PageDocument, workspace: Workspace): StateWatch {
  const bounded = <T>(step: (reader: ComponentReader) => Promise<T>) =>
    within(Math.min(TIMEOUT_MS, op.remaining() - REPORT_RESERVE_MS), ComponentReader.use(op, doc, step).catch(ignore));
  const hasState = bounded((reader) => reader.read('components.watch', [], SNAPSHOT_ROUNDS));
  const compare = async (reader: ComponentReader): Promise<ChangedState[]> => {
    const places = new Places(reader, workspace);
    const changes = await reader.read('components.changes', []);
    return Promise.all(
      changes.map(async ({ owner, values }) => ({
        name: owner.name,
        file: (await places.ofDefinition(owner))?.source.path,
        values,
      })),
    );
  };
  return {
    ready: hasState,
    changes: async () => ((await hasState) && doc.isCurrent ? ((await bounded(compare)) ?? []) : []),
    dispose() {
      const forget = async () => {
        const script = (await hasState) && doc.components.script;
        if (script) await callScript(doc.session, script, 'components.forgetSnapshot', []);
      };
      forget().catch(ignore);
    },
  };
}
