import { elementInfo, renderElement } from '../../actions/element-info';
import { ToolError, hasCode } from '../../base/errors';
import { clip, lines, plural, quote } from '../../base/text';
import { mainDocument, readFrames, type PageDocument, type PageElement } from '../../page/document';
import { locate, parseSelector, type Located, type Target } from '../../page/locate';
import type { Operation } from '../../page/operation';
import type { PageContext } from '../../tools/definition';
import { gapLines, gapsOf } from '../../trace/gaps';
import { recordedScripts, type TraceServices } from '../../trace/reader';
import { withServerTrail } from '../../trace/server-hops';
import { why, type WhyAnswer } from '../../trace/why';
import type { Copy } from './background';
import { isAction } from './past';
import { awaitSymptom, readSymptom } from './symptom';

/** How an answer was reached without a recording. */
export interface Repeated {
  steps: number;
  /** The repetition showed what the user's tab shows. */
  reproduced: boolean;
  /** How it differed, and what may explain that. */
  differences?: string[];
}

type Read<T> = (op: Operation, doc: PageDocument, services: TraceServices, element?: PageElement) => Promise<T>;

/** An element that is on its way has this long. Absent markup is a question too, so the usual wait would be lost. */
const FIND_MS = 500;
const SYMPTOM_WAIT_MS = { min: 1000, max: 6000 };
// The last id or class, or the value of an attribute: `.cart .row`, `[data-testid="empty"]`.
const NAME_IN_CSS = /[#.]((?:[\w-]|\\.)+)(?![^[]*\])|=\s*["']?([^"'\]]+)["']?\s*\]/g;
const LITERAL_IN_XPATH = /["']([^"']+)["']/g;

async function checkTraced(op: Operation, doc: PageDocument): Promise<void> {
  if ((await recordedScripts(op, doc))?.length) return;
  throw new ToolError(
    'E_NOT_FOUND',
    lines(
      `No script of ${clip(doc.frame.url, 200)} could be traced to a file of the workspace`,
      ...gapLines(gapsOf(op.tab, 0)),
    ),
    "Open the app's folder as the workspace (--root), and serve a development build or one with source maps. Without sources, try inspect for an element's listeners and styles, or page_network for the data.",
  );
}

export function describeRepetition({ past, repetition }: Copy, difference: string | undefined): Repeated {
  const reproduced = !difference && !repetition.failure;
  const differences = [
    difference,
    repetition.failure && clip(repetition.failure, 200),
    ...repetition.replies.differences,
    ...past.unknown.map((what) => `it lacks ${what}`),
  ].filter((one) => typeof one === 'string');
  return {
    steps: past.steps.filter(isAction).length,
    reproduced,
    differences: differences.length ? differences : undefined,
  };
}

/** How long a repetition may take to catch up with what the user's tab has done by itself since its last step. */
export function symptomWait({ past }: Copy): number {
  const idle = Date.now() - (past.steps.findLast(isAction)?.start ?? past.start.time);
  return Math.min(Math.max(idle + SYMPTOM_WAIT_MS.min, SYMPTOM_WAIT_MS.min), SYMPTOM_WAIT_MS.max);
}

/** Reads the recording of the tab or, if it has none, that of a repetition of its steps. */
export async function ask<T extends object>(
  context: PageContext,
  { element, value }: { element?: PageElement; value?: string },
  read: Read<T>,
): Promise<T & { repeated?: Repeated }> {
  const { op, services } = context;
  const doc = element?.doc ?? mainDocument(op);
  if (await recordedScripts(op, doc)) {
    await checkTraced(op, doc);
    return read(op, doc, services, element);
  }
  const symptom = await readSymptom(op, element, value);
  return services.background.use(context, async (copy, own, isNew) => {
    if (isNew) await checkTraced(own, mainDocument(own)).catch((error: unknown) => hasTracedFrame(own, error));
    const found = await awaitSymptom(own, symptom, isNew ? symptomWait(copy) : 0);
    // The user's tab has changed by itself since the copy was made.
    if (found.difference && !isNew && !copy.differed) return undefined;
    copy.differed = found.difference !== undefined;
    const repeated = describeRepetition(copy, found.difference);
    if (element && !found.element) throw new ToolError('E_NOT_FOUND', notReproduced(repeated), RECORD_IT, { repeated });
    return { ...(await read(own, found.element?.doc ?? mainDocument(own), copy.services, found.element)), repeated };
  });
}

/** The user's code may be in a frame alone. */
async function hasTracedFrame(op: Operation, error: unknown): Promise<void> {
  if (!(await readFrames(op, (doc) => recordedScripts(op, doc))).some((scripts) => scripts?.length)) throw error;
}

/** The id, class or text by which a selector names its element. */
function nameIn(target: Target): string | undefined {
  const query = parseSelector(target);
  if (query.kind === 'ref') return undefined;
  if (query.kind === 'text') return query.value.replace(/^"(.*)"$/s, '$1');
  const last = [...query.value.matchAll(query.kind === 'css' ? NAME_IN_CSS : LITERAL_IN_XPATH)].at(-1);
  return query.containing ?? (last?.[1] ?? last?.[2])?.replaceAll('\\', '');
}

export async function askWhy(
  context: PageContext,
  { selector, index, value: given }: { selector?: string; index?: number; value?: string },
): Promise<WhyAnswer & { repeated?: Repeated }> {
  const { op } = context;
  let element: Located | undefined;
  let missing: ToolError | undefined;
  let value = given;
  try {
    if (selector !== undefined) element = await locate(op, { selector, index }, FIND_MS);
  } catch (error) {
    if (!hasCode(error, 'E_SELECTOR_NOT_FOUND') || index) throw error;
    missing = error;
    value ??= nameIn({ selector: selector ?? '' });
    if (value === undefined) throw withAdvice(error);
  }
  const inPage = ask(context, { element, value }, (own, doc, services, same) =>
    why(own, doc, { element: same, value }, services),
  );
  const answer = await withServerTrail(inPage, op, { element, value: given }, context.services);
  // A name that is nowhere in the code is a wrong selector, and one that is shown elsewhere explains nothing.
  if (missing && given === undefined && answer.found !== 'absent') throw withAdvice(missing);
  const named = element && renderElement(elementInfo(op, element, await element.doc.call(op, 'summarize', element.id)));
  const subject =
    [given !== undefined && quote(given, 80), named].filter(Boolean).join(' in ') || quote(selector ?? '', 80);
  return { ...answer, subject };
}

function withAdvice({ code, problem, remedy }: ToolError): ToolError {
  return new ToolError(
    code,
    problem,
    `${remedy} To ask why something is missing, give its text as value, or its container as selector.`,
  );
}

const RECORD_IT = 'To record the real thing, call trace with action=start, reload, and bring the problem back.';

const stepsText = (steps: number) => (steps ? `the load and ${plural(steps, 'step')}` : 'the load');

function notReproduced({ steps, differences = [] }: Repeated): string {
  return `Repeating ${stepsText(steps)} in the background did not give the same result: ${differences.join('; ')}`;
}

/** An answer with what it rests on. A warning goes first, so that nothing below it is taken for the user's tab. */
export function withRepetition(text: string, repeated: Repeated | undefined): string {
  if (!repeated) return text;
  if (!repeated.reproduced)
    return lines(`${notReproduced(repeated)}. What follows is from that run. ${RECORD_IT}`, text);
  const but = repeated.differences ? `, though ${repeated.differences.join('; ')}` : '';
  return lines(text, `From repeating ${stepsText(repeated.steps)} in the background, with the same result${but}.`);
}
