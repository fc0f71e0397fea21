import { isSecret, isSecretCookie } from '../base/secret-rules';
import type { Tab } from '../browser/tab';
import { REF, elementByRef } from '../page/refs';
import type { ElementSummary } from '../protocol/content-script';
import type { CompletedCall } from '../tools/call-log';
import { fieldsOf } from '../tools/page/fill';
import { STEP_TOOLS, asCallOf, type ArgsOf, type ArgumentName, type Call } from './calls';
import type { Locator, Problem, Step } from './format';

export type Described = Pick<ElementSummary, 'role' | 'name' | 'tag' | 'css' | 'item' | 'sealed' | 'secret'> & {
  ref?: string;
};

/** A step with its real values, which must not leave the engine. */
export interface RawStep {
  step: Step;
  /** Values in it that are secrets, each with a word for what it is. */
  secrets: [value: string, label: string][];
  /** The positions of its fields whose values are paths of files to upload. */
  uploads?: number[];
}

export interface Unrepeatable {
  unrepeatable: string;
  /** The flow does the same without it. */
  harmless?: true;
  /** The step that it can be after all, once its elements have been looked up. */
  described?: Promise<RawStep | undefined>;
  /** How the page made the call fail. A flow that ends with it keeps it as a step. */
  fault?: Problem;
  hasRef?: true;
}

// As in `setItem('token', '…')`.
const NAMED_LITERAL = /['"`]([\w.-]{1,64})['"`] ?, ?['"`]([^'"`\n]{6,8192})['"`]/g;
const TARGETING = new Set<string>([
  'selector',
  'selector_type',
  'index',
  'target_selector',
  'to',
] satisfies ArgumentName[]);
// The dispatcher adds these to the tools' own schemas.
const COMMON_ARGUMENTS = ['tab_id', 'offset', 'max_chars'];
const NOT_REPLAYED = new Set([...COMMON_ARGUMENTS, ...(['verify_before_click', 'fields'] satisfies ArgumentName[])]);
const DEFAULTS: Record<string, unknown> = {
  button: 'left',
  count: 1,
  delay: 0,
  smooth: false,
  wait: true,
  state: 'visible',
  wait_until: 'domcontentloaded',
  wait_after_load: 0,
} satisfies Partial<
  ArgsOf<'click'> &
    ArgsOf<'keyboard_action'> &
    Pick<ArgsOf<'mouse_action'>, 'smooth'> &
    ArgsOf<'wait_for'> &
    ArgsOf<'navigate'> & { wait: boolean }
>;

export function locatorOf({ role, name, tag, css, item, sealed }: Described, frame?: string): Locator {
  return { role, name: name || undefined, tag, css, item, sealed, frame };
}

export function framePath(url: string): string {
  return URL.canParse(url) ? new URL(url).pathname : url;
}

export function locatorIn(tab: Tab, element: Described): Locator {
  try {
    const { frame } = elementByRef(tab, element.ref ?? '').doc;
    return locatorOf(element, frame.parent && framePath(frame.url));
  } catch {
    // The action replaced its document.
    return locatorOf(element);
  }
}

function targetsOf({ tool, args, data }: Call): { element?: Described; to?: Described } {
  // A click at x, y stays a point: on a canvas, the element alone does not say where.
  if (tool === 'click') return args.selector === undefined ? {} : { element: data.element };
  if (tool === 'keyboard_action') return args.target_selector === undefined ? {} : { element: data.element };
  if (tool === 'mouse_action') return { element: args.selector === undefined ? undefined : data.element, to: data.to };
  return {};
}

function filledFields({ args, data }: Call<'fill'>) {
  return data.fields.map((field, at) => ({ field, value: fieldsOf(args)[at]?.value ?? '' }));
}

function secretsOf(call: Call): RawStep['secrets'] {
  switch (call.tool) {
    case 'fill':
      return filledFields(call)
        .filter(({ field }) => field.secret)
        .map(({ field, value }) => [String(value), field.name || 'password']);
    case 'keyboard_action':
      return call.data.secret && call.args.text ? [[call.args.text, call.data.element.name || 'password']] : [];
    case 'execute_js':
      return [...call.args.code.matchAll(NAMED_LITERAL)]
        .filter(([, key = '', value = '']) => isSecret(key, value))
        .map(([, key = '', value = '']) => [value, key]);
    case 'navigate':
      return Object.entries(call.args.cookies ?? {})
        .filter(([key, value]) => isSecretCookie(key, value))
        .map(([key, value]) => [value, `cookie ${key}`]);
    case 'storage': {
      const { area, key = '', value = '' } = call.args;
      const content = area === 'cookies' ? (value.split(';')[0] ?? '') : value;
      return (area === 'cookies' ? isSecretCookie : isSecret)(key, content) ? [[content, key]] : [];
    }
    default:
      return [];
  }
}

/** Keys pressed one by one in a password field spell the password. */
function spellsSecret({ args, data }: Call<'keyboard_action'>): boolean {
  return Boolean(data.secret) && [args.key ?? '', ...(args.keys ?? [])].some((key) => [...key].length === 1);
}

/** A call that opens a tab is no step itself: the navigation in that tab is. */
function isAction({ tool, args, data }: Call): boolean {
  if (tool === 'click') return !args.new_tab;
  if (tool === 'keyboard_shortcut') return !/^(Opened tab|Reopened|You have closed no tab)/.test(data.note ?? '');
  if (tool === 'execute_js' || tool === 'emulate') return Object.keys(data.effects).length > 0;
  return tool !== 'storage' || (args.action !== 'get' && args.action !== 'save');
}

function stepFor(call: Call, tab: Tab): RawStep | Unrepeatable {
  const { tool } = call;
  const targets = targetsOf(call);
  const element = targets.element && locatorIn(tab, targets.element);
  const to = targets.to && locatorIn(tab, targets.to);
  const hasLocator = (key: string) =>
    tool === 'fill'
      ? key === 'value' || TARGETING.has(key)
      : element
        ? TARGETING.has(key)
        : to && key === ('to' satisfies ArgumentName);
  const kept = Object.entries<unknown>(call.args).filter(
    ([key, value]) => value !== undefined && !NOT_REPLAYED.has(key) && !hasLocator(key) && DEFAULTS[key] !== value,
  );
  if (kept.some(([key, value]) => TARGETING.has(key) && REF.test(String(value))))
    return {
      unrepeatable: `${tool} was given a ref, which lasts for one page only`,
      ...(tool === 'wait_for' ? { harmless: true } : { hasRef: true }),
    };
  if (tool === 'keyboard_action' && spellsSecret(call))
    return { unrepeatable: 'keyboard_action pressed single keys in a password field' };
  if (tool === 'fill' && !call.data.fields.length) return { unrepeatable: 'fill was interrupted' };

  const fields =
    tool === 'fill'
      ? filledFields(call).map(({ field, value }) => ({
          element: locatorIn(tab, field),
          value: field.secret ? String(value) : value,
        }))
      : undefined;
  const step = { tool, element, to, fields, arguments: kept.length ? Object.fromEntries(kept) : undefined };
  const uploads =
    tool === 'fill'
      ? call.data.fields.flatMap(({ via, tag, role }, at) => (via || (tag === 'input' && role === 'button') ? at : []))
      : undefined;
  return { step, secrets: secretsOf(call), uploads };
}

/** The step that would repeat a call in a tab. None for a call that only reads, and a reason for one that cannot be repeated. */
export function stepOf(completed: CompletedCall, tab: Tab): RawStep | Unrepeatable | undefined {
  if (completed.tool === 'page_tools' && 'effects' in completed.data)
    return { unrepeatable: "a call to one of the page's own tools" };
  const call = asCallOf(STEP_TOOLS, completed);
  // A reload is recorded as opening its URL, so that a flow can start there.
  if (call?.tool === 'navigate' && call.args.action === 'reload')
    return stepFor({ ...call, args: { ...call.args, action: undefined, url: tab.url } }, tab);
  return call && isAction(call) ? stepFor(call, tab) : undefined;
}

/** A step with a call's own arguments, whatever they are. */
export function plainStep({ tool, args }: Call<'page_monitor'>): RawStep {
  const kept = Object.entries<unknown>(args).filter(([key, value]) => value !== undefined && !NOT_REPLAYED.has(key));
  return { step: { tool, arguments: Object.fromEntries(kept) }, secrets: [] };
}
