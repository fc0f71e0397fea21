import { hasCode } from '../base/errors';
import { Disposables } from '../base/events';
import type { Tab } from '../browser/tab';
import { afterHandBack, familyOf } from '../browser/takeover';
import { DEVICES } from '../devtools/devices';
import { Operator } from '../page/live/operator';
import type { ParamsOf } from '../protocol/panels';
import type { PanelBackend } from './context';
import { reportState, signInOf } from './live-state';
import { LiveStream } from './live-stream';

export const liveBackend: PanelBackend = (context) => {
  const { runtime, focus, tools, picker, host, owned } = context;
  const following = new Disposables();
  const stream = new LiveStream(() => context.visible());
  const takenOver = new Set<Tab>();
  let operator: Operator | undefined;
  let navigation = new AbortController();

  /** Each request names the tab that the user saw, which may no longer be the one that is streamed. */
  const operatorOf = (tabId: number) => (operator?.tab.id === tabId ? operator : undefined);
  const setHeld = (tab: Tab, on: boolean) => {
    for (const one of familyOf(tab, runtime.browsers.browser)) one.update({ takenOver: on });
  };
  const stopLoading = (tab: Tab | undefined) => {
    navigation.abort();
    // Chrome holds back other commands while a page is on its way.
    tab?.session.post('Page.stopLoading');
  };
  const go = async ({ tabId, ...where }: ParamsOf<'go'>) => {
    const tab = tabId === undefined ? undefined : focus.openTab(tabId);
    // The user's newer address replaces one that is still loading, and does not queue behind it.
    stopLoading(tab?.frames.main.pending ? tab : undefined);
    const { signal } = (navigation = new AbortController());
    await tools.navigate(where, tab?.id, signal).catch((error: unknown) => {
      const shown = tab ?? focus.openTab();
      const isAnswered = signal.aborted || (hasCode(error, 'E_NAV_FAILED') && shown && signInOf(shown, context));
      if (!isAnswered) throw error;
    });
  };
  // Without the panel there would be no way to hand a tab back.
  const handBackAll = () => takenOver.forEach((tab) => setHeld(tab, false));
  owned.add(
    following,
    stream,
    context.visibilityChanged.on(() => stream.update()),
    { dispose: handBackAll },
  );

  return {
    watch({ tabId }) {
      following.dispose();
      const tab = tabId === undefined ? undefined : focus.openTab(tabId);
      // A file chooser that opens during a tool call is left to the agent.
      const chooseFiles = async (many: boolean) =>
        runtime.calls.running > 0 && !tab?.takenOver ? undefined : host.chooseFiles?.(many);
      operator = tab && new Operator(tab, chooseFiles);
      if (operator)
        following.add(operator, reportState(operator.tab, context), runtime.flows.recordPerson(operator.tab));
      stream.show(tab);
    },
    resize: (size) => stream.resize(size),
    frame: () => stream.nextFrame(),
    input({ tabId, input }) {
      const seen = operatorOf(tabId);
      if (input.kind === 'text' || (input.kind === 'key' ? input.down : input.kind === 'mouse' && input.buttons))
        focus.use(tabId);
      return seen?.send(input, { asTouch: seen.tab.hasTouch && !picker.purposeIn(seen.tab) });
    },
    typing: ({ tabId }) => focus.use(tabId),
    choose: ({ tabId, choice }) => operatorOf(tabId)?.choose(choice),
    async copySelection({ tabId }) {
      const text = await operatorOf(tabId)?.selectedText();
      if (text) await host.copy(text);
    },
    go,
    stopLoading: ({ tabId }) => stopLoading(focus.requireTab(tabId)),
    async reopen({ url }) {
      const last = focus.followed?.url;
      const address = last && last !== 'about:blank' ? last : url;
      if (address) await go({ url: address });
    },
    async showTab({ tabId }) {
      if (focus.openTab(tabId)) focus.show(tabId);
      else await tools.call('tabs', { action: 'select', tab_id: tabId });
    },
    dismissOffer: () => focus.dismissOffer(),
    closeTab: ({ tabId }) => runtime.tabs.close(tabId),
    takeOver({ tabId, on }) {
      const tab = focus.requireTab(tabId);
      setHeld(tab, on);
      if (!on) return;
      focus.show(tabId);
      // Once it is handed back, a later hold may be another panel's.
      takenOver.add(tab);
      afterHandBack(tab, () => takenOver.delete(tab));
    },
    async answerDialog({ tabId, accept, text }) {
      await focus.requireTab(tabId).session.send('Page.handleJavaScriptDialog', { accept, promptText: text });
    },
    async signIn({ tabId, origin, username, password }) {
      const tab = focus.requireTab(tabId);
      const challenge = signInOf(tab, context);
      // The login goes only to the origin that the prompt named.
      if (challenge?.origin !== origin) return;
      await runtime.logins.remember(tab, origin, { username, password });
      if (challenge.reloads) await go({ tabId, action: 'reload' });
    },
    devices: () => Object.entries(DEVICES).map(([name, { width, height }]) => ({ name, width, height })),
    async emulate({ tabId, ...settings }) {
      await tools.call('emulate', { ...settings, tab_id: tabId });
    },
    pick: ({ tabId, purpose }) => picker.toggle(focus.requireTab(tabId), host, purpose),
    commentPick: ({ tabId, id, comment }) => picker.comment(focus.requireTab(tabId), id, comment),
    removePick: ({ tabId, id }) => picker.remove(focus.requireTab(tabId), id),
    sendPicks: ({ tabId }) => picker.send(focus.requireTab(tabId), host),
    async whyPick({ tabId, id }) {
      const tab = focus.requireTab(tabId);
      const pick = tab.state.picks.find((one) => one.id === id);
      if (pick) await host.why(tab, { selector: pick.selector });
    },
  };
};
