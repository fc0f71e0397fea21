import { deferred } from '../base/async';
import { ignore } from '../base/errors';
import { Disposables } from '../base/events';
import { clip } from '../base/text';
import type { Frame } from '../browser/frames';
import type { Tab, Viewport } from '../browser/tab';
import { FileChooser } from '../page/live/file-chooser';
import { callHelper } from '../page/live/helpers';
import { forwardInput, selectedText } from '../page/live/input';

import type { LiveFrame } from '../protocol/live';
import type { ParamsOf } from '../protocol/panels';
import type { PanelBackend, PanelContext } from './context';

/** Tells the panel about the tab's address, history and whatever blocks it. */
function reportState(tab: Tab, { picker, post }: PanelContext): Disposables {
  const history = { canGoBack: false, canGoForward: false };
  let [loading, following] = [false, true];
  const report = () => {
    if (!following) return;
    const dialog = tab.dialog && {
      type: tab.dialog.type,
      message: clip(tab.dialog.message, 2000),
      default_text: clip(tab.dialog.default_text ?? '', 2000),
    };
    const { takenOver, crashed } = tab;
    const [picking, paused] = [picker.purposeIn(tab), Boolean(tab.pause)];
    const picked = picker.pickedIn(tab);
    post('live', {
      url: clip(tab.url, 8000),
      loading,
      ...history,
      takenOver,
      picking,
      picked: picked && clip(picked, 80),
      paused,
      crashed,
      dialog,
    });
  };
  const readHistory = () => {
    report();
    tab.session.send('Page.getNavigationHistory').then(({ currentIndex, entries }) => {
      history.canGoBack = entries.slice(0, currentIndex).some(({ url }) => url !== 'about:blank');
      history.canGoForward = currentIndex < entries.length - 1;
      report();
    }, ignore);
  };
  const setLoading = (frameId: string, value: boolean) => {
    if (frameId !== tab.frames.main.id) return;
    loading = value;
    readHistory();
  };
  const owned = new Disposables();
  owned.add(
    { dispose: () => (following = false) },
    tab.changed.on(report),
    picker.changed.on(report),
    tab.frames.navigated.on(({ frame }) => frame.parent ?? readHistory()),
    tab.session.on('Page.frameStartedLoading', ({ frameId }) => setLoading(frameId, true)),
    tab.session.on('Page.frameStoppedLoading', ({ frameId }) => setLoading(frameId, false)),
  );
  readHistory();
  return owned;
}

/** Gives the page the panel's size, and its own back afterwards unless an agent has set another since. */
function fitPage(tab: Tab, { width, height, scale }: ParamsOf<'resize'>): Disposables {
  const before = tab.viewport;
  const fitted: Viewport = { width, height, deviceScaleFactor: scale, mobile: false };
  tab.setViewport(fitted).catch(ignore);
  const owned = new Disposables();
  owned.add({ dispose: () => void (tab.viewport === fitted && tab.setViewport(before).catch(ignore)) });
  return owned;
}

export const liveBackend: PanelBackend = (context) => {
  const { runtime, focus, tools, host, owned } = context;
  const [following, fitting, streaming] = [new Disposables(), new Disposables(), new Disposables()];
  const takenOver = new Set<Tab>();
  let tab: Tab | undefined;
  let size: ParamsOf<'resize'> | undefined;
  let chooser: FileChooser | undefined;
  /** What the next input must wait for. */
  let ready = Promise.resolve();
  let inputHandled = Promise.resolve();
  let menuFrame: Frame | undefined;
  let newest: LiveFrame | undefined;
  let arrived = deferred();

  const shown = () => focus.requireTab(tab?.id);
  const stream = () => {
    streaming.dispose();
    if (!tab || !size || !context.visible()) return;
    const pixels = { width: Math.ceil(size.width * size.scale), height: Math.ceil(size.height * size.scale) };
    streaming.add(
      tab.state.screencast.watch(pixels, (frame) => {
        newest = frame;
        arrived.resolve();
      }),
    );
  };
  const layOut = () => {
    fitting.dispose();
    if (tab && size?.fit) fitting.add(fitPage(tab, size));
    stream();
  };
  // A file chooser that opens during a tool call is left to the agent.
  const chooseFiles = async (many: boolean) => (runtime.calls.running > 0 ? undefined : host.chooseFiles?.(many));
  // Without the panel there would be no way to hand a tab back.
  const handBackAll = () => takenOver.forEach((held) => held.update({ takenOver: false }));
  owned.add(following, fitting, streaming, context.visibilityChanged.on(stream), { dispose: handBackAll });

  return {
    watch({ tabId }) {
      following.dispose();
      newest = undefined;
      tab = tabId === undefined ? undefined : focus.openTab(tabId);
      if (tab) following.add(reportState(tab, context), runtime.flows.recordPerson(tab));
      chooser = tab?.defaultViewport && new FileChooser(tab, chooseFiles);
      if (chooser) following.add(chooser);
      layOut();
    },
    resize(params) {
      size = params;
      layOut();
    },
    async frame() {
      while (!newest) await (arrived = deferred()).promise;
      const frame = newest;
      newest = undefined;
      return frame;
    },
    async input(input) {
      const isPress =
        input.kind === 'mouse'
          ? input.type === 'mousePressed'
          : input.kind === 'key' && input.down && /^( |Enter)$/.test(input.key);
      // Later input waits too, so that it stays in order.
      if (isPress) ready = Promise.all([ready, chooser?.expect()]).then(ignore);
      const sent = ready.then(() => tab && forwardInput(tab, input));
      const handled = sent.then(ignore, ignore);
      inputHandled = Promise.all([inputHandled, handled]).then(ignore);
      // Chrome hit-tests a click asynchronously, so keys could overtake the press that moves the focus.
      if (input.kind === 'mouse' && isPress) ready = handled;
      const opened = await sent;
      if (opened) menuFrame = opened.frame;
      return opened?.menu;
    },
    async choose({ index }) {
      if (menuFrame && index !== undefined) await callHelper(menuFrame, 'live.chooseOption', index);
    },
    async copySelection() {
      // Evaluation overtakes queued input, such as the Select All just before.
      await inputHandled;
      const text = await selectedText(shown());
      if (text) await host.copy(text);
    },
    async go(where) {
      await tools.navigate(where, tab?.isClosed ? undefined : tab?.id);
    },
    takeOver({ on }) {
      takenOver.add(shown());
      shown().update({ takenOver: on });
    },
    async answerDialog({ accept, text }) {
      await shown().session.send('Page.handleJavaScriptDialog', { accept, promptText: text });
    },
  };
};
