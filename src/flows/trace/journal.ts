import { ignore } from '../../base/errors';
import type { FrameDocument } from '../../browser/frames';
import type { Tab } from '../../browser/tab';
import { callSource } from '../../cdp/injected';
import type { CdpSession } from '../../cdp/session';
import type { Emulated } from '../../devtools/emulation';
import type { Cookie } from '../../devtools/storage/cookies';
import { ISOLATED_WORLD } from '../../page/document';
import type { Operation } from '../../page/operation';
import { REF, elementByRef } from '../../page/refs';
import type { RecordedDialog } from '../../protocol/journal';
import type { ActionTimes } from '../../protocol/trace';
import type { CompletedCall } from '../../tools/call-log';
import { STEP_TOOLS } from '../calls';
import type { Locator } from '../format';
import { locatorIn, type Described } from '../steps';

/** An agent's call with its real arguments, which must not leave the engine. */
export interface JournalCall extends ActionTimes {
  tool: string;
  args: Record<string, unknown>;
  /** It only waited, or changed nothing in sight, so the action before it is still the last one. */
  passive: boolean;
  /** The elements that its refs meant. */
  locators: Map<string, Locator>;
}

/** What the engine saw of one document. The document itself notes its storage and a person's input. */
export interface PageJournal {
  loaderId: string;
  time: number;
  /** Only the engine can see those that are HttpOnly. */
  cookies: Promise<Cookie[] | undefined>;
  emulated: Emulated;
  calls: JournalCall[];
  dialogs: RecordedDialog[];
  /** It opened another tab or window. */
  openedTab?: boolean;
  overflowed: boolean;
}

const MAX_CALLS = 500;
/** The back/forward cache brings documents back with their state. */
const MAX_PAGES = 6;
/** Dialogs are answered from their own record, whoever answered them. */
const ACTING_TOOLS = new Set<string>(STEP_TOOLS.filter((tool) => tool !== 'wait_for' && tool !== 'handle_dialog'));
const NOT_REPEATED = new Set(['tab_id', 'timeout', 'offset', 'max_chars']);
const SELECTOR_KEYS = new Set(['selector', 'target_selector', 'to']);

/** A call's arguments, with each ref in them replaced. */
export function mapRefs<T>(data: T, replace: (ref: string) => string, key = ''): T {
  if (Array.isArray(data)) return data.map((item: unknown) => mapRefs(item, replace)) as T;
  if (typeof data === 'object' && data !== null)
    return Object.fromEntries(Object.entries(data).map(([name, value]) => [name, mapRefs(value, replace, name)])) as T;
  const ref = typeof data === 'string' && SELECTOR_KEYS.has(key) ? REF.exec(data.trim())?.[1] : undefined;
  return ref ? (replace(ref) as T) : data;
}

/** A result describes its elements as they were before the action, which may have removed them. */
function locatorsOf({ args, data }: CompletedCall, op: Operation): Map<string, Locator> {
  const { tab } = op;
  const { element, to, fields = [] } = data as { element?: Described; to?: Described; fields?: Described[] };
  const locators = new Map<string, Locator>();
  mapRefs(args, (ref) => {
    const described = [element, to, ...fields].find((one) => one?.ref === ref);
    if (described) locators.set(ref, locatorIn(tab, described));
    else {
      const describe = async () => {
        const { doc, id } = elementByRef(tab, ref);
        locators.set(ref, locatorIn(tab, { ...(await doc.call(op.afterCall(), 'summarize', id)), ref }));
      };
      describe().catch(ignore);
    }
    return ref;
  });
  return locators;
}

/** Keeps what it takes to bring another tab to the state of this one, for each document from its load on. */
export class Journal {
  private readonly pages = new Map<string, PageJournal>();
  private noted: ActionTimes | undefined;

  /** The documents' sessions, each with the id of our script while that is installed. */
  private readonly scripts = new Map<CdpSession, Promise<{ identifier: string } | undefined> | undefined>();

  constructor(
    private readonly tab: Tab,
    private readonly isWanted: () => boolean,
  ) {
    tab.eachTarget(({ session, type }) => {
      if (type !== 'page' && type !== 'iframe') return;
      this.scripts.set(session, undefined);
      session.closed.on(() => this.scripts.delete(session));
      this.update();
    });
    tab.frames.navigated.on(
      ({ frame, newDocument }) => !frame.parent && newDocument && this.isOn && this.of(frame.document),
    );
    tab.eachTarget(({ session }) => {
      session.on('Page.windowOpen', () => (this.current.openedTab = true));
      // A click with a modifier key or the middle button.
      session.on('Page.frameRequestedNavigation', ({ disposition }) => {
        if (disposition === 'newTab' || disposition === 'newWindow') this.current.openedTab = true;
      });
    });
    let asked: Pick<RecordedDialog, 'type' | 'message'> | undefined;
    tab.session.on('Page.javascriptDialogOpening', ({ type, message }) => (asked = { type, message }));
    tab.session.on('Page.javascriptDialogClosed', ({ result, userInput }) => {
      const { dialogs } = this.current;
      if (asked && dialogs.length < MAX_CALLS) dialogs.push({ ...asked, accepted: result, text: userInput });
    });
  }

  get isOn(): boolean {
    return this.isWanted();
  }

  /** Installs the documents' script, or removes it and all that was kept, after the settings have changed. */
  update(): void {
    const { isOn, scripts } = this;
    if (!isOn) this.pages.clear();
    for (const [session, installed] of scripts) {
      if (isOn === (installed !== undefined)) continue;
      const source = callSource(isOn ? 'journal.start' : 'journal.stop', []);
      const script = { source, worldName: ISOLATED_WORLD, runImmediately: true };
      const added = session.send('Page.addScriptToEvaluateOnNewDocument', script).catch(ignore);
      scripts.set(session, isOn ? added : undefined);
      for (const one of isOn ? [] : [installed, added])
        void one?.then((id) => id && session.post('Page.removeScriptToEvaluateOnNewDocument', id));
    }
  }

  get current(): PageJournal {
    return this.of(this.tab.frames.main.document);
  }

  /** Adds a call that has completed in the tab, if it can have changed the page. */
  note(call: CompletedCall, op: Operation): void {
    const times = this.timesOf(call);
    if (!this.isOn) return;
    const page = this.current;
    // The call that loaded a document is no step in it.
    if (!times || times.start <= page.time) return;
    page.overflowed ||= page.calls.length >= MAX_CALLS;
    if (page.overflowed) return;
    const args = Object.fromEntries(Object.entries(call.args).filter(([key]) => !NOT_REPEATED.has(key)));
    page.calls.push({
      ...times,
      tool: call.tool,
      args,
      passive: call.tool === 'wait_for' || times === this.noted?.read,
      locators: locatorsOf(call, op),
    });
  }

  private timesOf({ tool, args }: CompletedCall): ActionTimes | undefined {
    const { last } = this.tab.state.actionHistory;
    // Code that only reads is evaluated without an action.
    const acted = last !== this.noted;
    this.noted = last;
    if (ACTING_TOOLS.has(tool)) return acted && !args.new_tab ? (last?.read ?? last) : undefined;
    const writes = tool === 'storage' && args.action !== 'get' && args.action !== 'save';
    if (!writes && tool !== 'emulate' && tool !== 'wait_for') return undefined;
    // It sends no input, so whatever input came meanwhile is a person's, and goes before it.
    const now = Date.now();
    return { start: now, end: now };
  }

  private of({ loaderId }: FrameDocument): PageJournal {
    const { tab, pages } = this;
    const page = pages.get(loaderId) ?? {
      loaderId,
      // A document that is first seen here was loaded before the tab was attached.
      time: tab.frames.main.document.reached.size ? 0 : Date.now(),
      cookies: tab.session.send('Network.getCookies', { urls: [tab.url] }).then(({ cookies }) => cookies, ignore),
      emulated: tab.state.emulation.state,
      calls: [],
      dialogs: [],
      overflowed: false,
    };
    if (!this.isOn) return page;
    pages.delete(loaderId);
    pages.set(loaderId, page);
    if (pages.size > MAX_PAGES) pages.delete(pages.keys().next().value ?? '');
    return page;
  }
}
