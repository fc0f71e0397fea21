import * as z from 'zod';
import { ToolError } from '../base/errors';
import { lines, plural } from '../base/text';
import { Operation } from '../page/operation';
import { definePageTool, defineTool, type Tool, type ToolContext } from '../tools/definition';
import { DEFAULT_TIMEOUT_MS } from '../tools/execution';
import type { CommonArguments } from '../tools/schema';
import { Visit } from './visit';

const MAX_QUERY_LENGTH = 2000;

interface Recipe<Schema extends z.ZodObject, Data extends object> {
  name: string;
  title: string;
  description: string;
  /** Built on first use, so that the toolset costs nothing while it is off. */
  schema(): Schema;
  /** The page to open. It throws for arguments that name none, before a browser starts. */
  address(args: z.output<Schema>): string;
  /** It opens a tab of its own, and leaves the caller's page alone. */
  newTab?: boolean;
  /** Milliseconds on top of the usual deadline. */
  extraTime?(args: z.output<Schema>): number;
  announce(args: z.output<Schema>): string;
  read(visit: Visit, args: z.output<Schema>): Promise<Data>;
  render(data: Data & { tab_id: number }): string;
}

/** A tool that opens one page of a site and reads data from it. */
export function defineRecipe<Schema extends z.ZodObject, Data extends object>(recipe: Recipe<Schema, Data>): Tool {
  type Arguments = z.output<Schema> & CommonArguments;
  const { name, title, description, announce, render } = recipe;
  const defaultTimeout = (args: Arguments) => DEFAULT_TIMEOUT_MS + (recipe.extraTime?.(args) ?? 0);

  const runIn = async (op: Operation, args: Arguments, { services, sites }: ToolContext) => {
    const tab_id = op.tab.id;
    try {
      // As with navigate, this clears the extra headers set for an earlier URL.
      await op.wait(services.network.setOriginHeaders(op.tab, undefined));
      const visit = await Visit.open(op, sites.resolveUrl(recipe.address(args)));
      return { tab_id, ...(await recipe.read(visit, args)) };
    } catch (error) {
      throw error instanceof ToolError ? error.withDetails({ tab_id }) : error;
    }
  };
  const runInNewTab = async (args: Arguments, context: ToolContext) => {
    const { services, caller, signal, sites } = context;
    const deadline = performance.now() + (args.timeout ?? defaultTimeout(args));
    const tab = await services.tabs.open(caller);
    const op = new Operation(tab, { signal, deadline, sites });
    // The dispatcher does this for a tab that it chose. It stops a navigation that would hold the tab for good.
    signal.addEventListener('abort', () => op.explainTimeout?.());
    return tab.actions.run(() => op.wait(tab.ready).then(() => runIn(op, args, context)), signal);
  };

  const common = {
    name,
    title,
    description,
    announce,
    render,
    defaultTimeout,
    toolset: 'recipes',
    paged: true,
    schema: undefined as unknown as Schema,
    check: (args: Arguments, { sites }: Pick<ToolContext, 'sites'>) => void sites.resolveUrl(recipe.address(args)),
  } as const;
  const tool = recipe.newTab
    ? defineTool({ ...common, run: runInNewTab })
    : definePageTool({
        ...common,
        tab: 'navigate',
        needs: () => ({ actsInTab: false }),
        run: (args, context) => runIn(context.op, args, context),
      });
  let schema: Schema | undefined;
  return Object.defineProperty(tool, 'schema', { get: () => (schema ??= recipe.schema()) });
}

export const queryText = () => z.string().trim().min(1).max(MAX_QUERY_LENGTH);

/** The facts that are known, on one line. */
export const facts = (...parts: (string | false | null | undefined)[]) => parts.filter(Boolean).join(' · ');

/** A list of results. The first line of each ends with its target, where it has one. */
export function renderList<Item extends { target: string | null }>(
  tabId: number,
  items: Item[],
  describe: (item: Item) => [first: string, ...rest: (string | null)[]],
): string {
  if (!items.length) return `The site has no results (tab ${tabId}).`;
  return lines(
    `${plural(items.length, 'result')} in tab ${tabId}. To open one, give its target to click as the selector.`,
    ...items.map((item, index) => {
      const [first, ...rest] = describe(item);
      const target = item.target ? ` target: ${item.target}` : '';
      return lines(`${index + 1}. ${first}${target}`, ...rest.map((line) => line && `   ${line}`));
    }),
  );
}
