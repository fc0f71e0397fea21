import { ignore } from '../base/errors';
import { Disposables } from '../base/events';
import { clip } from '../base/text';
import type { Tab } from '../browser/tab';
import { emulationOf } from '../devtools/emulation';
import { challengeIn } from '../page/live/sign-in';
import type { LiveState, SignIn } from '../protocol/live';
import type { PanelContext } from './context';

const MAX_URL_LENGTH = 8000;
const MAX_DIALOG_LENGTH = 2000;

export function signInOf(tab: Tab, { runtime }: Pick<PanelContext, 'runtime'>): SignIn | undefined {
  const history = runtime.monitors.history(tab.id);
  return history && challengeIn(history, tab.url);
}

/** Tells the panel about the tab's address, history and whatever blocks it. */
export function reportState(tab: Tab, context: PanelContext): Disposables {
  const { picker, post, runtime } = context;
  const { main } = tab.frames;
  const history = { canGoBack: false, canGoForward: false };
  let loading = main.pending !== undefined;
  let signIn = signInOf(tab, context);
  let following = true;

  const report = () => {
    if (!following) return;
    const { dialog, takenOver, crashed, url } = tab;
    const state: LiveState = {
      tabId: tab.id,
      url: clip(url, MAX_URL_LENGTH),
      mayRemember: /^(https?|file):/.test(url) && runtime.secrets.maskText(url) === url && url.length < MAX_URL_LENGTH,
      loading,
      ...history,
      takenOver,
      crashed,
      paused: Boolean(tab.pause),
      picking: picker.purposeIn(tab),
      picks: tab.state.picks,
      signIn,
      emulation: emulationOf(tab),
      device: tab.state.emulation.state.device,
      dialog: dialog && {
        type: dialog.type,
        message: clip(dialog.message, MAX_DIALOG_LENGTH),
        default_text: clip(dialog.default_text ?? '', MAX_DIALOG_LENGTH),
      },
    };
    post('live', state);
  };
  const readHistory = () => {
    if (signIn) signIn = signInOf(tab, context);
    report();
    tab.session.send('Page.getNavigationHistory').then(({ currentIndex, entries }) => {
      history.canGoBack = entries.slice(0, currentIndex).some(({ url }) => url !== 'about:blank');
      history.canGoForward = currentIndex < entries.length - 1;
      report();
    }, ignore);
  };
  const noteStatus = (status: number) => {
    if (status !== 401) return;
    // The log has the response once every listener has run.
    setImmediate(() => {
      signIn = signInOf(tab, context);
      report();
    });
  };
  const setLoading = (frameId: string, value: boolean) => {
    if (frameId !== tab.frames.main.id) return;
    loading = value;
    if (!loading) signIn = signInOf(tab, context);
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
    // They come in either order, and only the second has every header.
    tab.session.on('Network.responseReceived', ({ response }) => noteStatus(response.status)),
    tab.session.on('Network.responseReceivedExtraInfo', ({ statusCode }) => noteStatus(statusCode)),
  );
  readHistory();
  return owned;
}
