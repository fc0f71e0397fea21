import { MASK } from '../../base/secrets';
import { prepareCode } from '../../page/code';
import { hasStableSelector, type Locator, type Step } from '../format';
import { keyboardCode, pressCode } from './keys';
import { literal, selectorCode } from './literal';

const SHORTCUTS: Record<string, string> = { save: 'S', copy: 'C', paste: 'V', cut: 'X', selectAll: 'A', find: 'F' };
const HISTORY: Record<string, string> = { back: 'goBack', forward: 'goForward', reload: 'reload' };

const rootCode = ({ frame }: Locator) => (frame === undefined ? 'page' : `(await frameAt(page, ${literal(frame)}))`);

function locatorCode(locator: Locator): string {
  const { role, name, css, item } = locator;
  const root = rootCode(locator);
  const byCss = `${root}.locator(${literal(css)})`;
  if (hasStableSelector(locator) || !(name || (item && role))) return byCss;
  const named = role
    ? `getByRole(${literal(role)}, ${literal(name ? { name, exact: true } : {})})`
    : `getByText(${literal(name)}, { exact: true })`;
  // Playwright gives a password or file input no role, but finds it by its label.
  const found =
    name && locator.tag === 'input' && role === 'textbox'
      ? `getByLabel(${literal(name)}, { exact: true }).or(${root}.${named})`
      : named;
  return `(await one(${root}.${found}, ${literal(css)}${item && !item.includes(MASK) ? `, ${literal(item)}` : ''}))`;
}

type Field = NonNullable<Step['fields']>[number];

/** `fill` gives files to an element that is no field: by a drop or, for the body, through the open picker. */
const takesDrop = ({ element: { tag = 'input', role = '' }, value }: Field) =>
  !/^(input|textarea|select)$/.test(tag) &&
  !/box|slider|spinbutton|radio|switch/.test(role) &&
  /\.\w{1,8}$/.test(String(value));

function fieldCode({ element, value }: Field): string {
  const target = locatorCode(element);
  if (/checkbox|radio|switch/.test(element.role ?? ''))
    return `${target}.setChecked(${!/^(false|off|no|0|)$/i.test(String(value))})`;
  const position = /^#(\d+)$/.exec(String(value))?.[1];
  if (element.tag === 'select')
    return `${target}.selectOption(${literal(position ? { index: Number(position) } : value)})`;
  if (element.tag === 'input' && element.role === 'button')
    return `${hasStableSelector(element) ? target : `${rootCode(element)}.locator(${literal(element.css)})`}.setInputFiles(${literal(value || [])})`;
  if (takesDrop({ element, value })) return `dropFiles(${target}, ${literal([value].flat())})`;
  return `${target}.fill(${literal(String(value))})`;
}

function mouseCode({ element, to, arguments: args = {} }: Step<'mouse_action'>): string[] {
  const target = element && locatorCode(element);
  const point = target
    ? `${target}.hover()`
    : args.x !== undefined && `page.mouse.move(${literal(args.x)}, ${literal(args.y)})`;
  const [dx, dy] = [literal(args.dx ?? 0), literal(args.dy ?? 0)];
  if (args.action === 'drag' && target && to && !args.hold) return [`${target}.dragTo(${locatorCode(to)})`];
  if (args.action === 'drag') {
    const from = target ? `await middleOf(${target})` : literal({ x: args.x, y: args.y });
    const destination = to ? `await middleOf(${locatorCode(to)})` : 'undefined';
    return [`drag(page, ${from}, ${destination}, ${dx}, ${dy}${args.hold ? `, ${literal(args.hold)}` : ''})`];
  }
  const scrolls = args.action === 'scroll' && (args.dx ?? args.dy) !== undefined;
  return [point, scrolls && `page.mouse.wheel(${dx}, ${dy})`].filter((line) => typeof line === 'string');
}

function waitCode({ arguments: args = {} }: Step<'wait_for'>): string[] {
  const state = literal({ state: args.state ?? 'visible' });
  const found = args.selector
    ? selectorCode(args.selector, args.selector_type, args.text ? { hasText: args.text } : undefined)
    : `page.getByText(${literal(args.text)})`;
  return [
    args.ms !== undefined && `page.waitForTimeout(${literal(args.ms)})`,
    args.url !== undefined && `page.waitForURL((url) => matches(url.href, ${literal(args.url)}))`,
    args.request !== undefined &&
      `expect.poll(() => sent.some((one) => one.status && matches(one.url, ${literal(args.request)}))).toBe(true)`,
    (args.selector ?? args.text) !== undefined && `${found}.first().waitFor(${state})`,
  ].filter((line) => typeof line === 'string');
}

/** Calls to await, or undefined for a step that Playwright has no equivalent for. */
export function callsOf(step: Step): string[] | undefined {
  const { element, fields = [] } = step;
  // Playwright's locators do not reach into a closed shadow root.
  if ([element, step.to, ...fields.map((field) => field.element)].some((one) => one?.sealed)) return undefined;
  const focus = element ? [`${locatorCode(element)}.focus()`] : [];
  switch (step.tool) {
    case 'navigate': {
      const args = step.arguments ?? {};
      const cookies = Object.entries(args.cookies ?? {}).map(([name, value]) => ({
        name,
        value,
        url: args.url,
      }));
      return [
        ...(cookies.length ? [`page.context().addCookies(${literal(cookies)})`] : []),
        ...(args.headers ? [`sendHeaders(page, ${literal(args.url)}, ${literal(args.headers)})`] : []),
        args.url ? `page.goto(${literal(args.url)})` : `page.${HISTORY[String(args.action)] ?? 'reload'}()`,
      ];
    }
    case 'click': {
      const args = step.arguments ?? {};
      const options = literal({ button: args.button, clickCount: args.count, modifiers: args.modifiers }).replace(
        '{  }',
        '',
      );
      return [
        element
          ? `${locatorCode(element)}.click(${options})`
          : `page.mouse.click(${[literal(args.x), literal(args.y), options].filter(Boolean).join(', ')})`,
      ];
    }
    case 'fill':
      if (fields.some((field) => takesDrop(field) && field.element.tag === 'body')) return undefined;
      return [...fields.map(fieldCode), ...(step.arguments?.submit ? ['page.keyboard.press("Enter")'] : [])];
    case 'keyboard_action':
      return [...focus, ...keyboardCode(step)];
    case 'keyboard_shortcut': {
      const args = step.arguments ?? {};
      if (args.shortcut === 'refresh') return ['page.reload()'];
      if (args.shortcut === 'closeTab') return ['page.close()'];
      const letter = SHORTCUTS[String(args.shortcut)];
      const keys = args.custom_shortcut ?? (letter && `Mod+${letter}`);
      const target = args.target_selector ? [`${selectorCode(args.target_selector)}.first().focus()`] : focus;
      return keys ? [...target, pressCode(keys)] : undefined;
    }
    case 'mouse_action':
      return mouseCode(step);
    case 'wait_for':
      return waitCode(step);
    case 'execute_js': {
      const args = step.arguments ?? {};
      const bound = args.selector
        ? `await ${selectorCode(args.selector, args.selector_type)}.nth(${literal(args.index ?? 0)}).elementHandle()`
        : element
          ? `await ${locatorCode(element)}.elementHandle()`
          : 'null';
      return [`run(page, ${literal(prepareCode(String(args.code)).asFunction)}, ${bound})`];
    }
    case 'handle_dialog':
      return [];
    case 'tabs':
      return ['page.close()'];
    default:
      return undefined;
  }
}
