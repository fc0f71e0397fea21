import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { invalidArgs } from '../base/errors';
import { isInside, writeFileAtomic } from '../base/files';
import { uploadsFolder } from '../base/product';
import { isLoginCookie } from '../base/secret-rules';
import { lines, plural } from '../base/text';
import type { Tab } from '../browser/tab';
import { REF, elementByRef } from '../page/refs';
import type { RequestRecord } from '../protocol/monitor';
import type { PageContext } from '../tools/definition';
import { inTab } from '../tools/devtools/operation';
import type { PathGuard } from '../tools/paths';
import { checkExpectation, expectationLine } from './checks';
import { checkExpectations, expectationText, type Expectation } from './expectations';
import { FLOW_VERSION, MAX_FILE_SIZE, MAX_STEPS, isSetup, type Flow, type Problem, type Step } from './format';
import { patchFor, readPage, withoutVolatile, type PageText } from './pages';
import {
  describeProblem,
  distinct,
  errorPageText,
  isIntended,
  problemText,
  requestLoops,
  serverProblems,
  type ObservedProblem,
} from './problems';
import type { Action } from './recording';
import { SecretVariables, mapStrings, withoutSecrets } from './secrets';
import { selectActions, type Selection } from './selection';
import type { RawStep, Unrepeatable } from './steps';
import { shownPath } from './store';

// Sooner than this after its step, a replay would see a problem anyway.
const LATE_MS = 50;
const MAX_PAGES_SIZE = 1024 * 1024;
const HELD: Record<string, string> = { emulate: 'emulation', page_monitor: 'network rules', storage: 'a saved login' };

/** A workspace file has another path on each machine. One outside the workspace cannot be uploaded by a replay. */
function portable(raw: Action['raw'], paths: PathGuard): RawStep | Unrepeatable {
  if (!('step' in raw)) return raw;
  const { step, uploads = [] } = raw;
  const outside = { unrepeatable: 'the upload of a file from outside the workspace' };
  const files = uploads.flatMap((at) => step.fields?.[at]?.value ?? []).map(String);
  // The panels in a browser tab upload copies, which are deleted with the tab.
  if (files.some((file) => isInside(uploadsFolder(paths.outputFolder), file))) return outside;
  const relative = (file: string) => file && shownPath(paths.readable(file), paths);
  const change = (text: string, key: string) => {
    if (key === 'url' && step.tool === 'navigate' && text.startsWith('file:'))
      return shownPath(fileURLToPath(text), paths) + (/[?#].*/s.exec(text)?.[0] ?? '');
    return (key === 'har' || key === 'path') && path.isAbsolute(text) ? shownPath(text, paths) : text;
  };
  try {
    const fields = step.fields?.map((field, at) =>
      uploads.includes(at) ? { ...field, value: mapStrings(field.value, relative) } : field,
    );
    const given = Object.entries<unknown>(step.arguments ?? {}).map(([key, value]) => [
      key,
      typeof value === 'string' ? change(value, key) : value,
    ]);
    return { ...raw, step: { ...step, fields, arguments: step.arguments && (Object.fromEntries(given) as object) } };
  } catch {
    return outside;
  }
}

/** Makes steps of the calls whose elements were looked up afterwards. Of those that failed, only the flow's last counts. */
async function withDescribed(selection: Selection): Promise<Selection> {
  const last = selection.actions.findLast(({ raw }) => 'step' in raw || !raw.harmless || raw.described !== undefined);
  const actions = selection.actions.map(async (action): Promise<Action> => {
    const { raw } = action;
    if ('step' in raw || (raw.fault && action !== last)) return action;
    const described = await raw.described;
    if (!described) return action;
    return { ...action, raw: { ...described, step: { ...described.step, problems: raw.fault && [raw.fault] } } };
  });
  return { ...selection, actions: await Promise.all(actions) };
}

/** Turns a tab's recent actions into the steps of a flow. */
class Draft {
  readonly steps: Step[] = [];
  readonly leftOut: Unrepeatable[] = [];
  readonly variables: SecretVariables;
  readonly requests: RequestRecord[];
  private readonly pages = new Map<number, PageText>();
  private pagesSize = 0;

  constructor(
    private readonly selection: Selection,
    private readonly context: PageContext,
  ) {
    const { monitors, secrets } = context.services;
    const { actions, tabNames } = selection;
    this.variables = SecretVariables.for(
      actions.map(({ raw }) => raw),
      secrets,
    );
    this.requests = [...tabNames.keys()]
      .flatMap((id) => monitors.history(id)?.requests() ?? [])
      .filter(
        ({ time, pageUrl, url, resourceType }) =>
          time >= (actions[0]?.startedAt ?? 0) && context.sites.mayRead(resourceType === 'document' ? url : pageUrl),
      );
  }

  async build(expect: Expectation[]): Promise<void> {
    const { actions, tabNames } = this.selection;
    const { services, paths, sites, op } = this.context;
    const { variables } = this;
    const steady = withoutVolatile();
    const onServers = serverProblems(services.servers, this.requests, op.tab.id, actions[0]?.startedAt ?? 0);
    const induces = actions.some(({ raw }) => 'step' in raw && isSetup(raw.step));
    const known: ObservedProblem[] = [];
    for (const [at, action] of actions.entries()) {
      const raw = portable(action.raw, paths);
      if ('step' in raw) this.steps.push({ ...withoutSecrets(raw, variables), tab: tabNames.get(action.tabId) });
      else this.leftOut.push(raw);
      const step = this.steps.at(-1);
      const page = await this.pageAfter(action);
      if (!step) continue;
      if (page && 'step' in raw)
        this.addPage(
          step,
          action.tabId,
          page.map((line) => steady(variables.masked(line))),
        );

      const isDuring = ({ time }: { time: number }) =>
        time >= action.startedAt && time < (actions[at + 1]?.startedAt ?? Infinity);
      const shown = page && errorPageText(page);
      const observed = [
        ...action.observed.filter(
          ({ tabId, origin }) =>
            tabNames.has(tabId) && (!origin || !('pageUrl' in origin) || sites.mayRead(origin.pageUrl)),
        ),
        ...onServers.filter(isDuring),
        ...requestLoops(this.requests.filter(isDuring), services.monitors),
        ...(shown ? [{ kind: 'page' as const, message: shown, time: action.endedAt, tabId: action.tabId }] : []),
      ].filter((one) => !isIntended(one, { expect, induces }));
      for (const observation of distinct([...known, ...observed]).slice(known.length)) {
        known.push(observation);
        const late = Math.round(observation.time - action.endedAt);
        const { problem } = await describeProblem(observation, services.monitors);
        const saved: Problem = { ...problem, after_ms: late > LATE_MS ? late : undefined };
        (step.problems ??= []).push(mapStrings(saved, (text) => variables.masked(text)));
      }
    }
  }

  openTab(id: number | undefined): Tab | undefined {
    return this.context.services.browsers.browser?.tabs().find((tab) => tab.id === id);
  }

  /** The page of a tab's last action can still be read. */
  private async pageAfter(action: Action): Promise<PageText | undefined> {
    const isLast =
      action === this.selection.actions.findLast(({ tabId, raw }) => tabId === action.tabId && 'step' in raw);
    const tab = isLast && !action.page ? this.openTab(action.tabId) : undefined;
    return tab ? readPage(inTab(this.context, tab, {}).op) : action.page;
  }

  private addPage(step: Step, tabId: number, page: PageText): void {
    const patch = patchFor(this.pages.get(tabId) ?? [], page);
    this.pagesSize += Buffer.byteLength(JSON.stringify(patch.lines ?? [], undefined, 10));
    if (this.pagesSize > MAX_PAGES_SIZE) return;
    step.page = patch;
    this.pages.set(tabId, page);
  }
}

/** A ref lasts for one page only, so the element's own selector is saved. */
async function withoutRef(one: Expectation, number: number, { op }: PageContext): Promise<Expectation> {
  const ref = REF.exec(one.selector?.trim() ?? '')?.[1];
  if (!ref) return one;
  try {
    const { doc, id } = elementByRef(op.tab, ref);
    return { ...one, selector: (await doc.call(op, 'summarize', id)).css };
  } catch {
    throw invalidArgs(
      `Expectation ${number} names ${ref}, which is not in the page`,
      'Give a selector. Nothing was saved.',
    );
  }
}

function loginNote({ steps, requests }: Draft): string | undefined {
  const [first] = requests.filter(({ resourceType }) => resourceType === 'document');
  const names = first?.requestHeaders.cookie?.split(';').map((cookie) => cookie.split('=')[0]?.trim() ?? '') ?? [];
  const isSet = steps.some((step) => step.tool === 'storage' || (step.tool === 'navigate' && step.arguments?.cookies));
  return names.some(isLoginCookie) && !isSet
    ? 'the login that the browser already had. To start from it, call storage with action=save before navigate'
    : undefined;
}

export interface SaveOptions {
  file: string;
  name: string;
  from?: number;
  expect?: Expectation[];
}

export async function saveFlow({ file, name, from, expect: given = [] }: SaveOptions, context: PageContext) {
  const { services, caller, paths, op } = context;
  const recording = services.flows.recordingOf(op.tab, caller);
  recording.collect();
  const selection = await withDescribed(selectActions(recording, op.tab.id, from));
  const draft = new Draft(selection, context);
  await services.servers.sync(draft.requests);
  await draft.build(given);
  const { steps, variables, leftOut } = draft;
  if (!steps.length || steps.length > MAX_STEPS)
    throw invalidArgs(
      `That makes ${steps.length} steps, and a flow has 1 to ${MAX_STEPS}`,
      'Give another from. Nothing was saved.',
    );
  checkExpectations(given, steps.length);

  const here = selection.tabNames.get(op.tab.id);
  const expect: Expectation[] = [];
  for (const [at, one] of given.entries()) {
    const tab = one.tab ?? (one.request ? undefined : one.step ? steps[one.step - 1]?.tab : here);
    expect.push({ ...(await withoutRef(one, at + 1, context)), tab });
  }
  const scene = {
    requests: () => draft.requests,
    opFor(wanted: string | undefined) {
      const tab = draft.openTab([...selection.tabNames].find(([, tabName]) => tabName === wanted)?.[0]);
      return tab && inTab(context, tab, {}).op;
    },
  };
  const checked = await Promise.all(expect.map((one, at) => checkExpectation(one, at + 1, scene)));
  const bad = checked.find(({ malformed }) => malformed);
  if (bad)
    throw invalidArgs(
      `Expectation ${bad.number}, ${expectationText(bad.expected)}, is malformed: ${bad.actual}`,
      'Correct it. Nothing was saved.',
    );
  const expectations = checked.filter(({ expected }) => (expected.step ?? steps.length) === steps.length);

  const missing = leftOut.flatMap(({ unrepeatable, harmless }) => (harmless ? [] : unrepeatable));
  const flow: Flow = {
    version: FLOW_VERSION,
    name,
    expect: expect.length ? mapStrings(expect, (text, key) => variables.hide(text, key)) : undefined,
    left_out: missing.length ? missing.map((text) => variables.masked(text)) : undefined,
    steps,
  };
  const json = `${JSON.stringify(flow, undefined, 2)}\n`;
  if (Buffer.byteLength(json) > MAX_FILE_SIZE)
    throw invalidArgs(
      `The flow would be larger than ${MAX_FILE_SIZE / 1024 / 1024} MB`,
      'Put large mock bodies in a HAR file, or give from. Nothing was saved.',
    );
  await writeFileAtomic(file, json);
  services.flows.remembered.set(file, variables.values);

  const problems = steps.flatMap((step) => step.problems ?? []);
  const secrets = [...variables.values.keys()];
  const left_out = [
    ...new Set([...leftOut.map((one) => one.unrepeatable), ...selection.notes, loginNote(draft) ?? []].flat()),
  ];
  const held = new Set(steps.flatMap((step) => (isSetup(step) ? HELD[step.tool] : step.tab) ?? []));
  const summary = lines(
    `Saved ${plural(steps.length, 'step')} to ${shownPath(file, paths)}, with ${plural(problems.length, 'problem')}${problems.length ? ':' : '.'}`,
    ...problems.map((problem) => `  ${problemText(problem)}${problem.at ? ` at ${problem.at}` : ''}`),
    ...expectations.map(expectationLine),
    expectations.length < expect.length &&
      'Expectations for earlier steps are saved, and only a replay can check them.',
    !problems.length && !expect.length && 'It has nothing to fail on. For a wrong value, save again with expect.',
    held.size > 0 && `It includes: ${[...held].join(', ')}.`,
    ...left_out.map((reason) => `Left out: ${reason}.`),
    missing.length > 0 && 'While left_out is in the file, a replay is Not checked.',
    op.tab.dialog && 'A dialog is open, so a replay would be Not checked. Answer it, and save again.',
    secrets.length > 0 && `After a restart, a replay needs these in the environment: ${secrets.join(', ')}`,
  );
  return { summary, path: file, steps: steps.length, problems, expectations, left_out, variables: secrets };
}
