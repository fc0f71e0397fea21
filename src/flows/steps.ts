import { isSecretName } from '../base/secrets';
import type { Tab } from '../browser/tab';
import { REF, elementByRef } from '../page/refs';
import type { ElementSummary } from '../protocol/content-script';
import type { FinishedCall } from '../devtools/call-events';
import { STEP_TOOLS, type Locator, type Step } from './format';

type Described = Pick<ElementSummary, 'role' | 'name' | 'tag' | 'css' | 'item' | 'sealed' | 'secret'> & {
  ref?: string;
};

/** A step with its real values, which must not leave the engine. */
export interface RawStep {
  step: Step;
  /** Values in it that are secrets, each with a word for what it is. */
  secrets: [value: string, label: string][];
}

// As in `setItem('token', '…')`.
const NAMED_LITERAL = /['"`]([\w.-]{1,64})['"`] ?, ?['"`]([^'"`\n]{6,8192})['"`]/g;
const TARGETING = ['selector', 'selector_type', 'index', 'target_selector', 'to'];
const NOT_REPLAYED = ['tab_id', 'offset', 'max_chars', 'verify_before_click', 'fields'];
const DEFAULTS: Record<string, unknown> = {
  button: 'left',
  count: 1,
  delay: 0,
  smooth: false,
  state: 'visible',
  wait_until: 'domcontentloaded',
  wait_after_load: 0,
};

export function locatorOf({ role, name, tag, css, item, sealed }: Described, frame?: string): Locator {
  return { role, name: name || undefined, tag, css, item, sealed, frame };
}

export function framePath(url: string): string {
  return URL.canParse(url) ? new URL(url).pathname : url;
}

function locatorIn(tab: Tab, element: Described): Locator {
  try {
    const { frame } = elementByRef(tab, element.ref ?? '').doc;
    return locatorOf(element, frame.parent && framePath(frame.url));
  } catch {
    // The action replaced its document.
    return locatorOf(element);
  }
}

/** The step that would repeat a call. None for a call that only reads, and a reason for one that cannot be repeated. */
export function stepOf(
  { tool: name, args, data }: FinishedCall,
  tab: Tab,
): RawStep | { unrepeatable: string } | undefined {
  const tool = STEP_TOOLS.find((one) => one === name);
  const result = data as { element?: Described; to?: Described; fields?: Described[]; secret?: true; effects?: object };
  if (name === 'storage' && args.action !== 'get' && args.action !== 'save')
    return { unrepeatable: `storage ${String(args.action)} is no step of a flow` };
  if (!tool || args.new_tab || (tool === 'execute_js' && !Object.keys(result.effects ?? {}).length)) return undefined;
  // A point is kept as a point: on a canvas, the element alone says nothing.
  const targeted = (args.selector ?? args.target_selector) !== undefined;
  const element = targeted && result.element ? locatorIn(tab, result.element) : undefined;
  const to = result.to && locatorIn(tab, result.to);
  const dropped = [...NOT_REPLAYED, ...(element ? TARGETING : to ? ['to'] : [])];
  const kept = Object.entries(args).filter(
    ([key, value]) => value !== undefined && !dropped.includes(key) && DEFAULTS[key] !== value,
  );
  if (kept.some(([key, value]) => TARGETING.includes(key) && REF.test(String(value))))
    return tool === 'wait_for' ? undefined : { unrepeatable: `${tool} was given a ref, which lasts for one page only` };

  const given = (args.fields ?? []) as { value: NonNullable<Step['fields']>[number]['value'] }[];
  const filled = (result.fields ?? []).map((field, at) => ({ field, value: given[at]?.value ?? '' }));
  if (tool === 'fill' && !filled.length) return { unrepeatable: 'fill was interrupted' };
  const secrets = filled.flatMap(({ field, value }): RawStep['secrets'] =>
    field.secret ? [[String(value), field.name || 'password']] : [],
  );
  if (result.secret && typeof args.text === 'string') secrets.push([args.text, result.element?.name || 'password']);
  for (const [, key = '', value = ''] of String(args.code ?? '').matchAll(NAMED_LITERAL))
    if (isSecretName(key)) secrets.push([value, key]);
  for (const [key, value] of Object.entries(args.cookies ?? {})) secrets.push([String(value), `cookie ${key}`]);
  const fields = filled.map(({ field, value }) => ({
    element: locatorIn(tab, field),
    value: field.secret ? String(value) : value,
  }));
  const step = {
    tool,
    element,
    to,
    fields: fields.length ? fields : undefined,
    arguments: kept.length ? Object.fromEntries(kept) : undefined,
  };
  // Keys pressed one by one in a password field spell the password.
  const keys = [args.key, ...((args.keys ?? []) as unknown[])];
  if (result.secret && keys.some((key) => typeof key === 'string' && [...key].length === 1))
    return { unrepeatable: 'keyboard_action pressed single keys in a password field' };
  return { step, secrets };
}
