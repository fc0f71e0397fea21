import type { AgentReply, PageAgent } from '../../protocol/agent';
import { aim, aimThrough, elementIdAt, endGuard, guardPress, isAnimating, viewport } from './aim';
import { annotate } from './annotate';
import * as changes from './changes';
import { content } from './content';
import { boxes, detail, extract, shownBox, summarize } from './describe';
import { planField } from './field-plan';
import * as fields from './fields';
import { listenForHints, outline } from './outline';
import { Refused } from './refusal';
import { forgetLabels } from './roles';
import * as scroll from './scroll';
import { holdsText, select } from './select';
import { status } from './status';

// These take or give nodes, so the host calls them with handles.
export { adopt, findElement } from './ids';
export { adoptRoot, unprobedHosts } from './tree';

const agent: PageAgent = {
  ...changes,
  ...fields,
  ...scroll,
  aim,
  aimThrough,
  annotate,
  boxes,
  content,
  detail,
  elementAt: elementIdAt,
  endGuard,
  extract,
  guardPress,
  holdsText,
  isAnimating,
  listenForHints,
  outline,
  planField,
  select,
  shownBox,
  status,
  summarize,
  viewport,
};

const success = (value: unknown) => JSON.stringify({ value } satisfies AgentReply);

function failure(error: unknown): string {
  if (error instanceof Refused) return JSON.stringify({ refusal: error.refusal } satisfies AgentReply);
  throw error;
}

/** Arguments and replies are JSON text, which crosses the protocol several times faster than objects. */
export function call(method: keyof PageAgent, json: string): string | Promise<string> {
  forgetLabels();
  try {
    const value = (agent[method] as (...args: unknown[]) => unknown)(...(JSON.parse(json) as unknown[]));
    return value instanceof Promise ? value.then(success, failure) : success(value);
  } catch (error) {
    return failure(error);
  }
}
