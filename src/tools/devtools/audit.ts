import * as z from 'zod';
import { lines, plural } from '../../base/text';
import { installScript } from '../../cdp/injected';
import { elementText, nameElement } from '../../devtools/elements';
import { PageDocument, fromChildFrame, mainDocument, type PageElement } from '../../page/document';
import { locate } from '../../page/locate';
import { pausedError, type Operation } from '../../page/operation';
import { callInDocument, isolatedContext } from '../../page/scripts';
import { definePageTool } from '../definition';
import { optionalTarget } from '../page/arguments';

const IMPACTS = ['critical', 'serious', 'moderate', 'minor'];
const FRAME_TIMEOUT_MS = 15_000;

async function auditDocument(op: Operation, doc: PageDocument, root?: PageElement) {
  if (!(await callInDocument(op, doc, 'audit.hasAxe', []))) {
    const world = { executionContextId: await isolatedContext(op, doc) };
    await callInDocument(op, doc, 'audit.useAxe', [await installScript(doc.sender(op), world, 'axe')]);
  }
  const answer = await callInDocument(op, doc, 'audit.audit', [root], { awaitPromise: true });
  const named = answer.violations.map(async (violation) => ({
    ...violation,
    frame: doc.frame.parent && doc.frame.url,
    elements: await Promise.all(
      violation.elements.map(async (one) => ({ ...(await nameElement(op, doc, one)), problem: one.problem })),
    ),
  }));
  return { ...answer, violations: await Promise.all(named) };
}

export const audit = definePageTool({
  name: 'audit',
  title: 'Audit Accessibility',
  toolset: 'devtools',
  description: 'Accessibility violations (axe-core) of the page or an element, with refs.',
  schema: z.object(optionalTarget),
  tab: 'read',
  readOnly: true,
  paged: true,
  defaultTimeout: () => 60_000,
  announce: ({ selector }) => `Auditing ${selector ?? 'the page'}`,
  async run({ selector, ...target }, { op }) {
    if (op.tab.pause) throw pausedError();
    const root = selector === undefined ? undefined : await locate(op, { ...target, selector });
    const frames = root ? [] : op.readableFrames().filter((frame) => frame.parent);
    const auditAll = () =>
      Promise.all([
        auditDocument(op, root?.doc ?? mainDocument(op), root),
        ...frames.map((frame) => fromChildFrame(auditDocument(op, PageDocument.of(frame)), FRAME_TIMEOUT_MS)),
      ]);
    // axe-core refuses a second run in a document while one is under way.
    const results = await op.tab.actions.run(auditAll, op.signal);
    const violations = results.flatMap((result) => result?.violations ?? []);
    return {
      url: op.tab.url,
      violations: violations.sort((a, b) => IMPACTS.indexOf(a.impact) - IMPACTS.indexOf(b.impact)),
      passed: results[0].passed,
      undecided: results[0].unsure,
      skipped_frames: results.filter((result) => !result).length,
    };
  },
  render: ({ violations, passed, undecided, skipped_frames }) =>
    lines(
      `${plural(violations.length, 'rule')} broken, ${passed} passed${undecided ? `, ${undecided} for a person to judge` : ''}.`,
      skipped_frames > 0 && `${plural(skipped_frames, 'frame')} did not answer.`,
      ...violations.flatMap(({ rule, impact, help, count, elements, frame }) => [
        `${impact} ${rule}: ${help}${frame ? ` (in the frame ${frame})` : ''}`,
        ...elements.map(
          (one, at) =>
            `  ${elementText(one)}${one.problem && one.problem !== elements[at - 1]?.problem ? `: ${one.problem}` : ''}`,
        ),
        count > elements.length && `  and ${count - elements.length} more`,
      ]),
    ),
});
