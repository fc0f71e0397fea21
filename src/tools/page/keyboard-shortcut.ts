import * as z from 'zod';
import { act } from '../../actions/act';
import { effectLines, renderAction } from '../../actions/report';
import { invalidArgs } from '../../base/errors';
import { lines } from '../../base/text';
import { unlessGone } from '../../page/document';
import { pressKeys } from '../../page/keyboard';
import { parseChord } from '../../page/keys';
import { PageLoad } from '../../page/navigation';
import { definePageTool, type PageContext } from '../definition';
import { unlisted } from '../schema';
import { selector, wait } from './arguments';
import { keyTarget } from './typing';

const CHORDS = {
  save: 'Mod+S',
  copy: 'Mod+C',
  paste: 'Mod+V',
  cut: 'Mod+X',
  selectAll: 'Mod+A',
  find: 'Mod+F',
  refresh: 'F5',
  newTab: 'Mod+T',
  closeTab: 'Mod+W',
  reopenTab: 'Mod+Shift+T',
  devTools: 'F12',
  fullscreen: 'F11',
};
type Shortcut = keyof typeof CHORDS;

// CDP key events reach only the page, so browser shortcuts are emulated here, or reported as unsupported.
const OUT_OF_REACH: Partial<Record<Shortcut, string>> = {
  save: "The page did not handle it, and the browser's Save dialog cannot be opened. fetch_page gives the content.",
  find: "The page did not handle it, and the browser's find bar cannot be opened. Use the find tool.",
  devTools: 'The page did not handle it, and DevTools cannot be opened. Use page_log, page_network and inspect.',
};

/** Shortcuts that the browser handles, not the page. Each returns a description of what it did. */
const TAB_SHORTCUTS: Partial<Record<Shortcut, (context: PageContext) => Promise<string>>> = {
  newTab: async ({ services, caller }) => `Opened tab ${(await services.tabs.open(caller)).id}, now your current one.`,
  async closeTab({ services, op }) {
    await services.tabs.close(op.tab.id);
    return `Closed tab ${op.tab.id}.`;
  },
  async reopenTab(context) {
    const { services, caller, callTool, op, sites } = context;
    const url = services.tabs.takeClosedUrl(caller);
    if (url === undefined) return 'You have closed no tab to reopen.';
    // With no tab left, a blank one was opened for this call.
    if (op.tab.url === 'about:blank') await new PageLoad(op, 'domcontentloaded').open(sites.resolveUrl(url));
    else await callTool('tabs', { action: 'open', url });
    return `Reopened ${url} in tab ${services.tabs.currentId(caller)}, now your current one.`;
  },
};

async function toggleFullscreen({ op, services }: PageContext): Promise<string> {
  if (services.browsers.browser?.link.headless) return 'A headless browser has no window to enlarge.';
  const { root } = op.tab.connection;
  const { windowId, bounds } = await op.send('Browser.getWindowForTarget', { targetId: op.tab.targetId }, root);
  const windowState = bounds.windowState === 'fullscreen' ? 'normal' : 'fullscreen';
  await op.send('Browser.setWindowBounds', { windowId, bounds: { windowState } }, root);
  return `The window is now ${windowState}.`;
}

const spell = (chord: string) => parseChord(chord).map(({ key }) => (key.length === 1 ? key.toUpperCase() : key));

/** A custom chord that is a known shortcut has that shortcut's effect. */
function shortcutOf({
  shortcut,
  custom_shortcut,
}: {
  shortcut?: Shortcut;
  custom_shortcut?: string;
}): Shortcut | undefined {
  if (custom_shortcut === undefined) return shortcut;
  const same = (chord: string) => spell(chord).sort().join() === spell(custom_shortcut).sort().join();
  return same('Mod+R') ? 'refresh' : (Object.keys(CHORDS) as Shortcut[]).find((name) => same(CHORDS[name]));
}

export const keyboardShortcut = definePageTool({
  name: 'keyboard_shortcut',
  title: 'Press Shortcut',
  toolset: 'core',
  description: 'A named or custom (Control+Shift+K) shortcut.',
  schema: z.object({
    shortcut: z.enum(Object.keys(CHORDS) as Shortcut[]).optional(),
    custom_shortcut: z.string().min(1).optional(),
    target_selector: selector.optional(),
    wait: unlisted(wait),
  }),
  tab: ({ shortcut }) => (shortcut === 'newTab' || shortcut === 'reopenTab' ? 'navigate' : 'act'),
  needs: ({ shortcut }) => ({ actsInTab: shortcut !== 'newTab' && shortcut !== 'reopenTab' }),
  check(args) {
    if ((args.shortcut === undefined) === (args.custom_shortcut === undefined))
      throw invalidArgs('keyboard_shortcut needs either shortcut or custom_shortcut', 'Give one of them.');
    shortcutOf(args);
  },
  announce: ({ shortcut, custom_shortcut }) => `Pressing ${shortcut ?? custom_shortcut}`,
  async run(args, context) {
    const { op } = context;
    const name = shortcutOf(args);
    const chord = args.custom_shortcut ?? CHORDS[name ?? 'save'];
    const result = { shortcut: args.shortcut ?? chord, keys_pressed: spell(chord).join('+') };
    const inBrowser = name && TAB_SHORTCUTS[name];
    if (inBrowser) return { url: op.tab.url, ...result, note: await inBrowser(context), effects: {} };

    const { element, focus } = await keyTarget(op, args.target_selector);
    let note: string | undefined;
    const effects = await act(context, { target: element }, async (steps) => {
      await focus();
      const { document } = op.tab.frames.main;
      await element.doc.call(op, 'watchKey');
      await pressKeys(op, parseChord(chord));
      const key = await steps.unlessNavigating(element.doc.call(op, 'watchedKey').catch(unlessGone));
      if (!name || !key || key.handled || document !== op.tab.frames.main.document) return;
      if (name === 'refresh') await new PageLoad(op, 'domcontentloaded').step('reload');
      else if (name === 'fullscreen') note = await toggleFullscreen(context);
      else if (key.password && (name === 'copy' || name === 'cut'))
        note = 'The browser does not copy from a password field.';
      else if (name === 'selectAll' || name === 'copy')
        note = key.selected
          ? `${name === 'copy' ? 'Copied' : 'Selected'} ${key.selected} characters.`
          : 'Nothing is selected.';
      else note = OUT_OF_REACH[name];
    });
    return { url: op.tab.url, ...result, note, effects };
  },
  render: ({ keys_pressed, note, effects }) =>
    note
      ? lines(`Pressed ${keys_pressed}. ${note}`, ...effectLines(effects))
      : renderAction(`Pressed ${keys_pressed}.`, effects),
});
