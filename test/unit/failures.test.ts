import fs from 'node:fs';
import path from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { ToolError } from '../../src/base/errors';
import { forPeople } from '../../src/panels/failures';
import { registry } from '../../src/runtime/registry';

/** The texts that an expression can have. What is known only at run time reads `X`. */
function textsOf(node) {
  if (ts.isStringLiteralLike(node)) return [node.text];
  if (ts.isTemplateExpression(node))
    return [node.head.text + node.templateSpans.map(({ literal }) => `X${literal.text}`).join('')];
  return ts.isConditionalExpression(node) ? [...textsOf(node.whenTrue), ...textsOf(node.whenFalse)] : ['X'];
}

/** Every ToolError that the source builds. */
function errorsIn(file) {
  const errors = [];
  const visit = (node) => {
    if (ts.isNewExpression(node) && node.expression.getText() === 'ToolError' && node.arguments.length > 2) {
      const [[code], problems, remedies] = node.arguments.map(textsOf);
      const known = code === 'X' ? 'E_INTERNAL' : code;
      for (const problem of problems) errors.push(...remedies.map((remedy) => new ToolError(known, problem, remedy)));
    }
    ts.forEachChild(node, visit);
  };
  const text = fs.readFileSync(file, 'utf8');
  if (text.includes('new ToolError')) visit(ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true));
  return errors;
}

test('no error of the engine reaches a person with its code, or with a tool to call', () => {
  const files = fs.readdirSync('src', { recursive: true }).filter((file) => /^(?!recipes|cli|mcp).*\.ts$/.test(file));
  const errors = files.flatMap((file) => errorsIn(path.join('src', file)));
  const names = registry.map(({ name }) => name);
  const forAgents = new RegExp(
    `\\bE_[A-Z]|action=|\\b(${names.filter((name) => name.includes('_')).join('|')})\\b|\\b[Cc]all (${names.join('|')}|again)\\b|with (${names.join('|')})\\.`,
  );
  expect(errors.filter(({ problem, remedy }) => forAgents.test(`${problem} ${remedy}`)).length).toBeGreaterThan(20);
  expect(errors.map(forPeople).filter((text) => forAgents.test(text))).toEqual([]);
});

test.each([
  [['E_SESSION_EXPIRED', 'Tab 2 crashed', 'Call navigate to load it again.'], 'Tab 2 crashed. Open the page again.'],
  [
    ['E_NAV_FAILED', 'http://localhost:1/my_app did not load: net::ERR_CONNECTION_REFUSED', 'Nothing listens there.'],
    'http://localhost:1/my_app did not load. Nothing listens there.',
  ],
  [
    ['E_TIMEOUT', 'read_page timed out after 2500 ms while executing', 'The page is busy. Give a longer timeout.'],
    'That took over 2.5 s. The page is busy. Try again, or reload the page.',
  ],
  [
    ['E_DENIED', 'a.test is not an allowed site', 'Only the user can add it, with the webDebug.allowSites setting.'],
    'a.test is not an allowed site. Only you can add it, with the webDebug.allowSites setting.',
  ],
  [
    ['E_DENIED', '/x is outside the workspace', 'Use a path inside /home/me/my_app.\nErrors: see page_errors'],
    '/x is outside the workspace. Use a path inside /home/me/my_app.',
  ],
  [
    ['E_FILE', 'Could not write it', 'For the state folder, set WEB_DEBUG_HOME.'],
    'Could not write it. For the state folder, set WEB_DEBUG_HOME.',
  ],
])('%j keeps its cause, and a remedy that a person can follow', (parts, text) => {
  expect(forPeople(new ToolError(...parts))).toBe(text);
});

test('an error that is quoted in a report is reworded, and other text is not', () => {
  expect(forPeople('page: broken, E_DIALOG_OPEN: An alert is open. Call handle_dialog to accept it.')).toBe(
    'page: broken, An alert is open. Answer it in Live View.',
  );
  expect(forPeople(new Error('Cannot call my_function. The user is null'))).toBe(
    'Cannot call my_function. The user is null',
  );
});
