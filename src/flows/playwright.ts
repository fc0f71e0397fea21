import { MASK } from '../base/secrets';
import { prepareCode } from '../page/code';
import { hasStableSelector, stepText, type Flow, type Locator, type Step } from './format';
import { HELPERS, WATCH } from './playwright-helpers';
import { VARIABLE } from './secrets';

const MAX_LATE_MS = 10_000;
const SHORTCUTS: Record<string, string> = { save: 'S', copy: 'C', paste: 'V', cut: 'X', selectAll: 'A', find: 'F' };
const HISTORY: Record<string, string> = { back: 'goBack', forward: 'goForward', reload: 'reload' };

/** A value as code. Page text only ever goes inside a string literal. */
function literal(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`;
  if (typeof value === 'object' && value) {
    const entries = Object.entries(value).filter(([, item]) => item !== undefined);
    return `{ ${entries.map(([key, item]) => `${/^\w+$/.test(key) ? key : JSON.stringify(key)}: ${literal(item)}`).join(', ')} }`;
  }
  if (typeof value !== 'string') return JSON.stringify(value) ?? 'undefined';
  const parts = value.split(VARIABLE).map((part, at) => (at % 2 ? `secret("${part}")` : part && JSON.stringify(part)));
  return parts.filter(Boolean).join(' + ') || '""';
}

function locatorCode(locator: Locator): string {
  const { role, name, css, item, frame } = locator;
  const root = frame === undefined ? 'page' : `(await frameAt(page, ${literal(frame)}))`;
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

function fieldCode({ element, value }: NonNullable<Step['fields']>[number]): string {
  const target = locatorCode(element);
  if (/checkbox|radio|switch/.test(element.role ?? ''))
    return `${target}.setChecked(${!/^(false|off|no|0|)$/i.test(String(value))})`;
  const position = /^#(\d+)$/.exec(String(value))?.[1];
  if (element.tag === 'select')
    return `${target}.selectOption(${literal(position ? { index: Number(position) } : value)})`;
  if (element.tag === 'input' && element.role === 'button') return `${target}.setInputFiles(${literal(value || [])})`;
  return `${target}.fill(${literal(String(value))})`;
}

const chord = (keys: unknown[]) => literal(keys.join('+').replace(/\b(Ctrl|Cmd|Mod)\b/gi, 'ControlOrMeta'));

function keyboardCode({ arguments: args = {} }: Step<'keyboard_action'>): string[] {
  const held: string[] = [...(args.modifiers ?? [])];
  if (args.action_type === 'type') return [`page.keyboard.type(${literal(args.text)})`];
  if (args.action_type === 'down' || args.action_type === 'up')
    return [`page.keyboard.${args.action_type}(${chord([args.key])})`];
  const pressed: string[] = [];
  for (const key of args.keys ?? [args.key ?? '']) {
    if (args.keys && /^(Control|Shift|Alt|Meta)$/.test(key)) held.push(key);
    else pressed.push(`page.keyboard.press(${chord([...held, key])})`);
  }
  return pressed;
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
  const selector =
    typeof args.selector === 'string' && `${args.selector_type ? `${args.selector_type}=` : ''}${args.selector}`;
  const found = selector
    ? `locator(${literal(selector)}${args.text ? `, ${literal({ hasText: args.text })}` : ''})`
    : `getByText(${literal(args.text)})`;
  return [
    args.ms !== undefined && `page.waitForTimeout(${literal(args.ms)})`,
    args.url !== undefined && `page.waitForURL((url) => matches(url.href, ${literal(args.url)}))`,
    args.request !== undefined &&
      `expect.poll(() => answered.some((url) => matches(url, ${literal(args.request)}))).toBe(true)`,
    (args.selector ?? args.text) !== undefined && `page.${found}.first().waitFor(${state})`,
  ].filter((line) => typeof line === 'string');
}

/** Calls to await, or undefined for a step that Playwright has no equivalent for. */
function callsOf(step: Step): string[] | undefined {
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
      return [...fields.map(fieldCode), ...(step.arguments?.submit ? ['page.keyboard.press("Enter")'] : [])];
    case 'keyboard_action':
      return [...focus, ...keyboardCode(step)];
    case 'keyboard_shortcut': {
      const args = step.arguments ?? {};
      if (args.shortcut === 'refresh') return ['page.reload()'];
      const letter = SHORTCUTS[String(args.shortcut)];
      const keys = args.custom_shortcut ?? (letter && `Mod+${letter}`);
      const target = args.target_selector ? [`page.locator(${literal(args.target_selector)}).first().focus()`] : focus;
      return keys ? [...target, `page.keyboard.press(${chord([keys])})`] : undefined;
    }
    case 'mouse_action':
      return mouseCode(step);
    case 'wait_for':
      return waitCode(step);
    case 'execute_js': {
      const args = step.arguments ?? {};
      const bound = args.selector ? `await page.locator(${literal(args.selector)}).first().elementHandle()` : 'null';
      return [`run(page, ${literal(prepareCode(String(args.code)).asFunction)}, ${bound})`];
    }
    case 'handle_dialog':
      return [];
  }
}

/** A Playwright test that repeats a flow, and fails on any error or failed request. */
export function toPlaywright({ name, steps }: Flow): { code: string; skipped: string[] } {
  const skipped: string[] = [];
  const body = steps.flatMap((step, at) => {
    const calls = callsOf(step);
    if (!calls) skipped.push(stepText(step));
    const following = steps[at + 1];
    const next = following?.tool === 'handle_dialog' ? (following.arguments ?? {}) : undefined;
    const answer =
      next?.action === 'accept' ? `accept(${next.text === undefined ? '' : literal(next.text)})` : 'dismiss()';
    const late = Math.max(0, ...(step.problems ?? []).map(({ after_ms = 0 }) => after_ms));
    return [
      ...(next ? [`page.once("dialog", (dialog) => dialog.${answer});`] : []),
      ...(calls ?? []).map((call) => `await ${call};`),
      ...(late ? [`await page.waitForTimeout(${Math.min(MAX_LATE_MS, Math.round(late) + 500)});`] : []),
      ...(calls?.length ? ['await settled();'] : []),
    ];
  });
  const uses = (word: string) => body.some((line) => line.includes(word));
  const test = [
    `test(${JSON.stringify(name)}, async ({ page }) => {`,
    `  const { problems, ${uses('answered.') ? 'answered, ' : ''}settled } = watch(page);`,
    ...body.map((line) => `  ${line}`),
    '  expect(problems).toEqual([]);',
    '});',
  ];
  const helpers = Object.entries(HELPERS).flatMap(([helper, code]) => (uses(`${helper}(`) ? code : []));
  const code = [
    '// Exported by Web Debug. Delete this line to keep a later export from replacing the file.\n// @ts-nocheck\nimport { expect, test } from "@playwright/test";',
    test.join('\n'),
    WATCH,
    ...helpers,
  ].join('\n\n');
  return { code: `${code}\n`, skipped };
}
