import { renderNotices, takeNotices, takeUsersTab, type Notices } from '../actions/notices';
import { ToolError, ignore, invalidArgs, toToolError } from '../base/errors';
import { MASK } from '../base/secrets';
import { clip, lines } from '../base/text';
import type { Caller } from '../browser/ownership';
import { Tab } from '../browser/tab';
import type { Image } from '../protocol/capture';
import { parseArguments, type Arguments } from './arguments';
import { budgetFor, fitJson, fitText, toJson } from './budget';
import {
  actsInTab,
  isReadOnly,
  type Budget,
  type Services,
  type SideEffect,
  type Tool,
  type Toolset,
} from './definition';
import { Execution } from './execution';
import { PathGuard } from './paths';
import { argumentSchema } from './schema';
import { SitePolicy, type Approvals } from './sites';

export interface CallOptions {
  caller: Caller;
  signal?: AbortSignal;
  /** The text is the result's data as JSON. */
  json?: boolean;
  /** Given by a host that asks its user before an agent acts outside this machine. */
  approvals?: Approvals;
  /** The caller's own workspace folders, in place of the runtime's. */
  roots?: string[];
}

export type CallResult = { text: string; images: Image[] } & (
  { isError: false; data: Record<string, unknown> } | { isError: true; error: ToolError }
);

/** What an editor shows and asks before a call. */
export interface CallPreview {
  message: string;
  /** It acts in a page, and does not only read or open one. */
  acts: boolean;
  /** Origins that the user has yet to approve. */
  origins: string[];
  /** Files that would be written. */
  writes: string[];
  sideEffects: SideEffect[];
}

/** One call from a host, with the steps that it makes. */
interface Call extends CallOptions {
  images: Image[];
  secrets: string[];
  tabId?: number;
  /** The tab that the call, or one of its steps, last worked in. */
  latest: { tab?: Tab };
}

interface Outcome {
  data: Record<string, unknown>;
  /** Whole, before the budget. Empty for a JSON call. */
  text: string;
}

const MAX_IMAGES = 8;
const MAX_TEXT_BEFORE_NOTICES = 2000;

/** The one way into the tools, for every host. It never throws and never hangs. */
export class Dispatcher {
  /** Each caller's last truncated result, so that its later pages are consistent and nothing runs twice. */
  private readonly unfinished = new Map<string, { key: string; outcome: Outcome }>();

  constructor(
    private readonly services: Services,
    private readonly allTools: () => readonly Tool[],
  ) {
    services.calls.callerLeft.on((caller) => this.unfinished.delete(caller.id));
  }

  /** The tools that are switched on, narrowed to some toolsets if given. */
  tools(toolsets?: readonly Toolset[]): Tool[] {
    const enabled = this.services.settings().toolsets;
    return this.allTools().filter(
      (tool) => enabled.includes(tool.toolset) && (toolsets?.includes(tool.toolset) ?? true),
    );
  }

  async dispatch(name: string, given: unknown, options: CallOptions): Promise<CallResult> {
    const { calls, secrets, log } = this.services;
    const call: Call = { ...options, images: [], secrets: [], latest: {} };
    const [time, started] = [Date.now(), performance.now()];
    const about = { time, tool: clip(name, 60), caller: call.caller.label };
    const { id } = calls.start({ ...about, describe: () => this.preview(name, given, options).message });
    const result = await this.answer(name, given, call).catch((error: unknown) => this.failure(error, call));
    result.text = result.text.toWellFormed();
    const durationMs = Math.round(performance.now() - started);
    log.debug(`${name} for ${call.caller.label}: ${result.isError ? result.error.code : 'done'} in ${durationMs} ms`);
    calls.record({
      ...about,
      id,
      arguments: (secrets.shown ? [] : call.secrets).reduce(
        (json, secret) => json.replaceAll(toJson(secret).slice(1, -1), MASK),
        toJson(secrets.mask(given ?? {})),
      ),
      tabId: call.tabId,
      failed: result.isError,
      result: result.text,
      durationMs,
    });
    return result;
  }

  /** Looks at a call without running it. A bad call needs no approval, since it will only fail. */
  preview(name: string, given: unknown, options: CallOptions): CallPreview {
    const { services } = this;
    try {
      const { tool, args } = this.accept(name, given, options);
      const { sites, paths } = this.policy(options);
      const needs = tool.needs?.(args, services) ?? {};
      const urls = (needs.actsIn ?? []).map((address) => sites.resolveUrl(address));
      const acts = actsInTab(tool, args, services);
      const tab = args.tab_id === undefined ? services.tabs.current(options.caller) : services.tabs.page(args.tab_id);
      if (acts && tab) urls.push(tab instanceof Tab ? tab.frames.main.siteUrl : tab.url);
      const steps = (needs.calls ?? []).map((step) => this.preview(step.tool, step.arguments, options));
      if (steps.some((step) => step.acts))
        urls.push(...(needs.opens ?? []).map((address) => sites.resolveUrl(address)));
      const origins = [
        ...urls.flatMap((url) => sites.unapproved(url) ?? []),
        ...steps.flatMap((step) => step.origins),
        ...(isReadOnly(tool, args) ? [] : (options.approvals?.wanted ?? [])),
      ];
      return {
        message: services.secrets.maskText(clip(tool.announce(args), 160)),
        acts: acts || steps.some((step) => step.acts),
        origins: [...new Set(origins)],
        sideEffects: [...new Set([...(needs.sideEffects ?? []), ...steps.flatMap((step) => step.sideEffects)])],
        writes: [...(needs.writes ?? []).map((file) => paths.absolute(file)), ...steps.flatMap((step) => step.writes)],
      };
    } catch {
      return { message: `Running ${clip(name, 60)}`, acts: false, origins: [], writes: [], sideEffects: [] };
    }
  }

  private accept(name: string, given: unknown, options: CallOptions): { tool: Tool; args: Arguments } {
    const tool = this.find(name, options.caller);
    const args = parseArguments(tool, given);
    tool.check?.(args, this.policy(options));
    return { tool, args };
  }

  private async answer(name: string, given: unknown, call: Call): Promise<CallResult> {
    const { tool, args } = this.accept(name, given, call);
    const budget = budgetFor(args, call.json ?? false);
    const { offset, max_chars: _chars, timeout: _timeout, ...identity } = args;
    const key = JSON.stringify([name, identity, call.json]);
    const earlier = this.unfinished.get(call.caller.id);
    let outcome = offset && earlier?.key === key ? earlier.outcome : undefined;
    if (!outcome && offset && !isReadOnly(tool, args)) {
      throw invalidArgs(
        `offset continues your last cut result, which was not from this ${name} call`,
        'Leave offset out to run it.',
      );
    }
    outcome ??= await this.withNotices(await this.execute(tool, args, budget, call), call);

    const { data } = outcome;
    const text = call.json
      ? fitJson({ status: 'success', ...data }, budget)
      : fitText(outcome.text, budget, tool.paged ?? false);
    const wasCut = call.json ? text.includes('"truncated":') : text !== outcome.text;
    if (wasCut && tool.paged) this.unfinished.set(call.caller.id, { key, outcome });
    else if (earlier?.key === key && !offset) this.unfinished.delete(call.caller.id);
    return { isError: false, text, data, images: call.images.slice(-MAX_IMAGES) };
  }

  private async execute(tool: Tool, args: Arguments, budget: Budget, call: Call): Promise<Outcome> {
    const { services } = this;
    const execution = new Execution(tool, args, (signal) => ({
      ...this.policy(call),
      services,
      caller: call.caller,
      signal,
      budget,
      json: call.json ?? false,
      attachImage: (image) => call.images.push(image),
      noteSecret: (value) => {
        services.secrets.remember(value);
        if (value) call.secrets.push(value);
      },
      callTool: (name, given) => this.step(name, given, { ...call, signal }),
      checkCall: (name, given) => ({ takesTab: 'tab_id' in argumentSchema(this.accept(name, given, call).tool).shape }),
    }));
    const raw = await execution
      .run(call.signal)
      .catch((error: unknown) => {
        services.calls.failed.emit({
          tool: tool.name,
          args,
          error: toToolError(error),
          caller: call.caller,
          op: execution.op,
        });
        throw error;
      })
      .finally(() => {
        call.tabId = execution.op?.tab.id;
        call.latest.tab = execution.op?.tab ?? this.describedTab(tool, args, call) ?? call.latest.tab;
      });
    services.calls.completed.emit({ tool: tool.name, args, data: raw, caller: call.caller, op: execution.op });
    const masked = Object.entries(raw).map(([field, value]: [string, unknown]) => [
      field,
      tool.unmasked?.includes(field) ? value : services.secrets.mask(value),
    ]);
    const data = Object.fromEntries(masked) as Record<string, unknown>;
    return { data, text: call.json ? '' : tool.render(data, { budget }) };
  }

  private async step(name: string, given: unknown, call: Call): Promise<Outcome> {
    const { tool, args } = this.accept(name, given, call);
    const budget = budgetFor(args, call.json ?? false);
    const { data, text } = await this.execute(tool, args, budget, call);
    return { data, text: fitText(text, budget, isReadOnly(tool, args) && tool.paged === true) };
  }

  private describedTab({ describesTab }: Tool, { tab_id }: Arguments, { caller }: Call): Tab | undefined {
    if (!describesTab) return undefined;
    const { tabs, browsers } = this.services;
    return tab_id === undefined ? tabs.current(caller) : browsers.browser?.tabs().find(({ id }) => id === tab_id);
  }

  private async noticesFor(call: Call): Promise<Notices | undefined> {
    if (call.signal?.aborted) return undefined;
    const mayRead = (tab: Tab) => this.policy(call).sites.mayRead(tab.frames.main.siteUrl);
    const { tab } = call.latest;
    const notices = tab && mayRead(tab) ? await takeNotices(tab, this.services) : undefined;
    const usersTab = takeUsersTab(call.caller, this.services, mayRead);
    return usersTab ? { ...notices, users_tab: usersTab } : notices;
  }

  private async withNotices({ data, text }: Outcome, call: Call): Promise<Outcome> {
    const notices = await this.noticesFor(call);
    if (!notices) return { data, text };
    const said = renderNotices(notices, text);
    // The budget cuts a long result at its end.
    return {
      data: { ...data, ...notices },
      text: text.length > MAX_TEXT_BEFORE_NOTICES ? lines(said, text) : lines(text, said),
    };
  }

  private async failure(thrown: unknown, call: Call): Promise<CallResult> {
    const { secrets, log } = this.services;
    const { code, problem, remedy, details, preface } = toToolError(thrown);
    if (code === 'E_INTERNAL' && !(thrown instanceof ToolError))
      log.error(thrown instanceof Error ? (thrown.stack ?? thrown.message) : String(thrown));
    const notices = await this.noticesFor(call).catch(ignore);
    const advice = lines(secrets.maskText(remedy), notices && renderNotices(notices, remedy));
    const error = new ToolError(code, secrets.maskText(problem), advice, { ...secrets.mask(details), ...notices });
    const budget = budgetFor({}, call.json ?? false);
    const text = call.json
      ? fitJson({ ...error.toJSON(), ...secrets.mask(preface?.fields) }, budget)
      : fitText(lines(preface && secrets.maskText(preface.text), error.message), budget, false);
    return { isError: true, error, text, images: call.images.slice(-MAX_IMAGES) };
  }

  private policy({ roots, approvals }: CallOptions): { paths: PathGuard; sites: SitePolicy } {
    const paths = new PathGuard(roots ?? this.services.roots(), this.services.outputFolder, this.services.home);
    return { paths, sites: new SitePolicy(paths, this.services.settings().allowSites, approvals) };
  }

  private find(name: string, caller: Caller): Tool {
    const enabled = caller.person ? this.allTools() : this.tools();
    const tool = enabled.find((candidate) => candidate.name === name);
    if (tool) return tool;
    const toolset = this.allTools().find((candidate) => candidate.name === name)?.toolset;
    if (toolset) {
      throw new ToolError(
        'E_DENIED',
        `The ${toolset} toolset is off`,
        'The user can turn it on with --toolsets or the webDebug.toolsets setting.',
      );
    }
    const names = enabled.map((candidate) => candidate.name).join(', ');
    throw new ToolError('E_UNKNOWN_TOOL', `There is no tool "${clip(name, 60)}"`, `Tools: ${names}.`);
  }
}
