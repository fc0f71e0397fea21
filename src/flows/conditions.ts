import { within } from '../base/async';
import { ignore } from '../base/errors';
import type { Tab } from '../browser/tab';
import { afterHandBack } from '../browser/takeover';
import { emulationOf, type Emulated } from '../devtools/emulation';
import type { MockRule } from '../protocol/monitor';
import type { ToolContext } from '../tools/definition';
import type { ArgsOf } from './calls';
import type { Flow } from './format';

/** A page that shows a dialog answers no command until that has closed. */
const RESTORE_TIMEOUT_MS = 2000;

/** The arguments that make `emulate` set this state. */
export function emulateArguments({ viewport, geolocation: place, permissions, ...plain }: Emulated): ArgsOf<'emulate'> {
  return {
    ...plain,
    viewport: viewport && `${viewport.width}x${viewport.height}${viewport.scale ? `@${viewport.scale}` : ''}`,
    geolocation: place && `${place.latitude},${place.longitude}`,
    permissions: permissions?.join(),
  };
}

/** Sets aside the emulation and the rules that a flow brings itself, and puts the caller's back after the replay. */
export class Conditions {
  /** What the tab emulated, if the flow does not. */
  setAside: string | undefined;
  /** The rules that are not the flow's, as they stood at its start. */
  private foreign: MockRule[] = [];
  private readonly undo: (() => Promise<unknown>)[] = [];

  constructor(
    private readonly flow: Flow,
    private readonly context: Pick<ToolContext, 'services' | 'caller'>,
    private readonly tab: Tab,
  ) {}

  async enter(): Promise<void> {
    const { flow, tab, undo } = this;
    const { services, caller } = this.context;
    const own = flow.steps.flatMap((step) => (step.tool === 'page_monitor' ? (step.arguments ?? []) : []));
    if (own.length) {
      const scope = services.network.scope(caller);
      const [restore, { bypassServiceWorker }] = [scope.mocks.checkpoint(), scope];
      undo.push(() => ((scope.bypassServiceWorker = bypassServiceWorker), restore()));
      await scope.mocks.remove((rule) =>
        own.some(({ url = '*', method }) => rule.url === url && rule.method === method?.toUpperCase()),
      );
    }
    this.foreign = services.network.rulesFor(caller.id, tab);
    // Version 1 did not record emulation, so its user sets that before the replay.
    if (flow.version === 1) return;
    const { emulation } = tab.state;
    const { state, callerId } = emulation;
    if (!flow.steps.some(({ tool }) => tool === 'emulate')) this.setAside = emulationOf(tab);
    const putBack = () => ((emulation.callerId = callerId), emulation.set(state));
    undo.push(async () => (tab.takenOver ? afterHandBack(tab, () => void putBack().catch(ignore)) : putBack()));
    if (Object.keys(state).length) await emulation.set({});
  }

  /** The rules that are not part of the flow, and have acted on a request since it began. */
  leftovers(): MockRule[] {
    const { services, caller } = this.context;
    return services.network
      .rulesFor(caller.id, this.tab)
      .filter(({ id, hits }) => this.foreign.some((before) => before.id === id && before.hits < hits));
  }

  async leave(): Promise<void> {
    await within(RESTORE_TIMEOUT_MS, Promise.all(this.undo.splice(0).map((one) => one().catch(ignore))));
  }
}
