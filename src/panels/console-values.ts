import { ToolError } from '../base/errors';
import { clip } from '../base/text';
import { CdpError } from '../cdp/session';
import { OtherFrameError, RanTooLongError } from '../devtools/console/prompt';
import { isGone, type Held } from '../devtools/console/value-tree';
import { typeOf } from '../monitors/console-format';
import { valueText } from '../monitors/console-text';
import { requireRecord, type PanelContext } from './context';
import type { Handlers } from './requests';
import { t } from './text';

const MAX_PREVIEW_LENGTH = 300;

const gone = () => new Error(t('The page no longer holds this value.'));

export function explained(error: unknown): never {
  if (isGone(error) || (error instanceof ToolError && error.code === 'E_SESSION_EXPIRED')) throw gone();
  if (error instanceof ToolError && error.code === 'E_TIMEOUT') throw new Error(t('The page is not answering.'));
  throw error;
}

function explainedRun(error: unknown): never {
  if (error instanceof OtherFrameError)
    throw new Error(t('{0} is in another frame. Choose that frame beside the prompt.', error.message));
  if (error instanceof RanTooLongError) throw new Error(t('The code ran for too long, and was stopped.'));
  if (error instanceof CdpError && /navigated|context/i.test(error.reason))
    throw new Error(t('The page navigated before the code had finished.'));
  return explained(error);
}

/** The Console's requests about the page's values, and those of its prompt. */
export function valueHandlers(context: PanelContext, tabId: () => number | undefined): Handlers {
  const { runtime, values, focus, host } = context;
  const { secrets, monitors, servers } = runtime;
  const { tree } = values;

  function held(handle: number): Held {
    const found = tree.get(handle);
    if (!found) throw gone();
    return found;
  }
  const describe = async (item: Held, reveal?: boolean, length?: number) =>
    requireRecord((await tree.describe([item], secrets.unless(reveal), length))[0]);

  function promptIn(id: string | undefined) {
    const tab = focus.requireTab(tabId());
    if (tab.dialog) throw new Error(t('A dialog blocks the page. Answer it in Live View.'));
    const prompt = values.promptOf(tab);
    const target = prompt.targets().find((one) => id === undefined || one.id === id);
    if (!target) throw new Error(t('That frame or worker has gone. Choose another beside the prompt.'));
    return { tab, prompt, target };
  }

  return {
    properties: async ({ handle, reveal }) =>
      tree.describe(await tree.members(held(handle)).catch(explained), secrets.unless(reveal)),
    readValue: ({ handle, reveal, length }) => describe(held(handle), reveal, length),
    runGetter: async ({ handle, reveal }) => describe(await tree.runGetter(held(handle)).catch(explained), reveal),
    copyValue: async ({ handle, reveal }) =>
      host.copy(await tree.text(held(handle), secrets.unless(reveal)).catch(explained)),
    highlightValue: ({ handle }) => tree.highlight(tree.get(handle ?? 0)),
    storeValue: ({ handle }) => tree.store(held(handle)).catch(explained),

    async evaluate({ code, target: id }) {
      const { tab, prompt, target } = promptIn(id);
      const mark = () => Math.max(monitors.history(tab.id)?.mark() ?? 0, servers.log.mark());
      // Marking first keeps what the code logs from being grouped as a repeat of an earlier message.
      mark();
      const { value, threw, copied, cleared } = await prompt.run(target, code).catch(explainedRun);
      const after = mark();
      if (copied !== undefined) await host.copy(copied);
      return { value: await describe({ session: target.session, value, threw }), after, cleared };
    },
    completions({ expression, target: id }) {
      const { prompt, target } = promptIn(id);
      return prompt.names(target, expression).then((names) => names.filter((name) => secrets.maskText(name) === name));
    },
    async previewCode({ code, target: id }) {
      const { prompt, target } = promptIn(id);
      const value = await prompt.preview(target, code);
      if (!value || value.type === 'undefined') return undefined;
      return { type: typeOf(value), text: clip(secrets.maskText(clip(valueText(value), 20_000)), MAX_PREVIEW_LENGTH) };
    },
  };
}
