import * as z from 'zod';
import { act } from '../../actions/act';
import type { Effects } from '../../actions/effects';
import { effectLines } from '../../actions/report';
import { ToolError, hasCode } from '../../base/errors';
import { lines } from '../../base/text';
import { checkSiteNotHeld } from '../../browser/takeover';
import { prepareCode } from '../../page/code';
import { DocumentGone, mainDocument } from '../../page/document';
import { Evaluation } from '../../page/evaluate';
import { locate } from '../../page/locate';
import { toJson } from '../budget';
import { definePageTool } from '../definition';
import { timeout, unlisted } from '../schema';
import { optionalTarget, wait } from './arguments';

const MAX_CODE_LENGTH = 1_000_000;

interface Outcome {
  url: string;
  result: unknown;
  /** `undefined` and `none` both leave `result` null. `none`: the page navigated or stopped before the code returned. */
  type: string;
  effects: Effects;
}

export const executeJs = definePageTool({
  name: 'execute_js',
  title: 'Run JavaScript',
  toolset: 'core',
  description:
    'Run an expression, statements or a function in the page; await works. selector binds `element` and picks its frame.',
  schema: z.object({ code: z.string().min(1).max(MAX_CODE_LENGTH), ...optionalTarget, timeout, wait: unlisted(wait) }),
  tab: 'act',
  runsCallerScript: true,
  paged: true,
  unmasked: ['result'],
  announce: ({ code }) => `Running ${code.replace(/\s+/g, ' ')}`,
  async run({ code, selector, ...target }, context): Promise<Outcome> {
    const { op } = context;
    const element = selector === undefined ? undefined : await locate(op, { ...target, selector });
    const doc = element?.doc ?? mainDocument(op);
    op.sites.checkAct(doc.frame.siteUrl);
    checkSiteNotHeld(context, op.tab);
    const prepared = prepareCode(code);
    const evaluation = new Evaluation(op, doc);
    try {
      // The side-effect-free attempt would skip breakpoints.
      const mustRun = element ?? op.tab.state.debugging.isArmed;
      let returned = mustRun ? undefined : await evaluation.tryReading(prepared);
      let thrown: ToolError | undefined;
      const run = async () => {
        try {
          returned = { value: await evaluation.run(prepared, element?.id) };
        } catch (error) {
          if (hasCode(error, 'E_JS_ERROR')) thrown = error;
          else if (!(error instanceof DocumentGone)) throw error;
        }
      };
      const effects = returned
        ? {}
        : await act(context, { frames: [doc.frame], target: element, mayOnlyRead: true }, run);
      if (thrown)
        throw new ToolError(thrown.code, thrown.problem, lines(thrown.remedy, ...effectLines(effects)), { effects });
      return {
        url: op.tab.url,
        result: returned?.value ?? null,
        type: returned ? typeof returned.value : 'none',
        effects,
      };
    } finally {
      evaluation.dispose();
    }
  },
  render({ result, type, effects }) {
    const value = type === 'none' ? 'The code has not returned a value.' : type === 'undefined' ? type : toJson(result);
    const caused = effectLines(effects);
    // A long value goes last, so that the budget cuts it and not the errors.
    return value.length > 500 ? lines(...caused, value) : lines(value, ...caused);
  },
});
