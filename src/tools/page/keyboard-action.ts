import * as z from 'zod';
import { act } from '../../actions/act';
import { elementInfo, renderElement, type ElementInfo } from '../../actions/element-info';
import { renderAction } from '../../actions/report';
import { ToolError, invalidArgs } from '../../base/errors';
import { plural } from '../../base/text';
import { nameOf } from '../../page/aim';
import { unlessGone } from '../../page/document';
import { focusedElement } from '../../page/frame-geometry';
import { keyDown, keyUp, pressKeys, typeText } from '../../page/keyboard';
import { graphemes, keyNamed, parseChord, type Key } from '../../page/keys';
import type { Operation } from '../../page/operation';
import { definePageTool } from '../definition';
import { DEFAULT_TIMEOUT_MS } from '../execution';
import { MAX_TIMEOUT_MS, unlisted } from '../schema';
import { modifiers, selector, wait } from './arguments';
import { keyTarget } from './typing';

const MAX_TEXT_LENGTH = 10_000;
const MS_PER_KEY = 20;

const schema = z.object({
  action_type: z.enum(['press', 'type', 'down', 'up', 'sequence']),
  key: z.string().min(1).optional().describe('Enter, Control+A'),
  text: z.string().min(1).max(MAX_TEXT_LENGTH).optional(),
  keys: z.array(z.string().min(1)).min(1).max(200).optional(),
  delay: z.number().min(0).max(10_000).default(0).describe('ms between keys'),
  target_selector: selector.optional().describe('Focused first'),
  modifiers,
  wait: unlisted(wait),
});
type Args = z.output<typeof schema>;

const NEEDS = { press: 'key', down: 'key', up: 'key', type: 'text', sequence: 'keys' } as const;

/** The chords to press. In a sequence, a modifier on its own stays down for the keys after it. */
function chordsOf({ action_type, key = '', keys = [], modifiers = [] }: Args): Key[][] {
  const held = modifiers.map((name) => keyNamed(name));
  if (action_type === 'type') return [held];
  const chords = (action_type === 'sequence' ? keys : [key]).map((chord) => parseChord(chord));
  return chords.every((chord) => chord.length === 1)
    ? [[...held, ...chords.flat()]]
    : chords.map((chord) => [...held, ...chord]);
}

async function send(op: Operation, args: Args): Promise<void> {
  const { action_type, text = '', delay } = args;
  for (const keys of chordsOf(args)) {
    if (action_type === 'down') for (const key of keys) await keyDown(op, key);
    else if (action_type === 'up') for (const key of keys.toReversed()) await keyUp(op, key);
    else if (action_type !== 'type') await pressKeys(op, keys, delay);
    else if (keys.length)
      await pressKeys(op, [...keys, ...graphemes(text).map((character) => keyNamed(character))], delay);
    else await typeText(op, text, delay);
  }
}

export const keyboardAction = definePageTool({
  name: 'keyboard_action',
  title: 'Use Keyboard',
  toolset: 'core',
  description:
    'Press a key, type text key by key, hold or release a key, or press keys in sequence. For forms prefer fill.',
  schema,
  tab: 'act',
  check(args) {
    const needed = NEEDS[args.action_type];
    if (args[needed] === undefined)
      throw invalidArgs(`action_type ${args.action_type} needs ${needed}`, `Give ${needed}.`);
    chordsOf(args);
  },
  announce: ({ action_type, key, keys, text = '' }) =>
    action_type === 'type' ? `Typing ${plural(text.length, 'character')}` : `Pressing ${key ?? keys?.join(' ')}`,
  defaultTimeout: ({ text, keys, delay }) =>
    Math.min(MAX_TIMEOUT_MS, DEFAULT_TIMEOUT_MS + (text ?? keys ?? '').length * (delay + MS_PER_KEY)),
  async run(args, context) {
    const { op } = context;
    const { action_type, text = '', target_selector } = args;
    const { element, summary, focus } = await keyTarget(op, target_selector);
    if (action_type === 'type' && summary.secret) context.noteSecret(text);
    let focusNow: ElementInfo | undefined;
    const effects = await act(context, { target: element }, async (steps) => {
      await focus();
      if (action_type === 'type' && summary.role === 'textbox' && !(await element.doc.call(op, 'focused')).editable) {
        throw new ToolError('E_NOT_INTERACTABLE', `${nameOf(summary)} is read-only`, 'Choose an editable field.');
      }
      await send(op, args);
      const readFocus = async () => {
        const now = await focusedElement(op);
        if (now.doc !== element.doc || now.id !== element.id)
          focusNow = elementInfo(op, now, await now.doc.call(op, 'summarize', now.id));
      };
      await steps.unlessNavigating(readFocus().catch(unlessGone));
    });
    const pressed = [...(args.modifiers ?? []), args.key ?? args.keys?.join(' ')].join('+');
    const done =
      {
        type: `Typed ${plural(graphemes(text).length, 'character')}`,
        down: `Holding ${pressed}`,
        up: `Released ${pressed}`,
      }[action_type as string] ?? `Pressed ${pressed}`;
    return {
      url: op.tab.url,
      action_type,
      done,
      element: elementInfo(op, element, summary),
      secret: summary.secret,
      focus: effects.navigation ? undefined : focusNow,
      effects,
    };
  },
  render({ done, element, focus, effects }) {
    const place = (info: ElementInfo) =>
      ['body', 'html'].includes(info.tag) ? 'the page itself' : renderElement(info);
    const moved = focus ? [`The focus is now on ${place(focus)}`] : [];
    return renderAction(`${done} in ${place(element)}.`, {
      ...effects,
      changes: [...moved, ...(effects.changes ?? [])],
    });
  },
});
