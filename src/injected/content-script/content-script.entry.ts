import type { ScriptCall, ScriptReply, ContentScript } from '../../protocol/content-script';
import { aim, aimThrough, elementIdAt, endGuard, guardPress, isAnimating, isUnderPointer, viewport } from './aim';
import { annotate } from './annotate';
import * as changes from './changes';
import { findEditors } from './code-editors';
import { content } from './content';
import { boxes, detail, extract, shownBox, summarize } from './describe';
import { planField } from './field-plan';
import * as fields from './fields';
import * as gestures from './gestures';
import { isInItem } from './items';
import { listenForHints, outline } from './outline';
import { reach, selectWithReach } from './reach';
import { Refused } from './refusal';
import { forgetLabels } from './roles';
import * as scroll from './scroll';
import { holdsText } from './select';
import { status } from './status';
import { noteHosts } from './tree';

// These take or give nodes, so the host calls them with handles.
export { adopt, findElement } from './ids';
export { adoptRoot, takeHosts } from './tree';

const methods: ContentScript = {
  ...changes,
  ...fields,
  ...gestures,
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
  findEditors,
  guardPress,
  holdsText,
  isAnimating,
  isInItem,
  isUnderPointer,
  listenForHints,
  noteHosts,
  outline,
  planField,
  reach,
  select: selectWithReach,
  shownBox,
  status,
  summarize,
  viewport,
};

function failure(error: unknown): ScriptReply {
  if (error instanceof Refused) return { refusal: error.refusal };
  return { fault: (error instanceof Error && error.stack) || String(error) };
}

function answer([method, args]: ScriptCall): ScriptReply | Promise<ScriptReply> {
  forgetLabels();
  try {
    const value = (methods[method] as (...args: unknown[]) => unknown)(...args);
    return value instanceof Promise ? value.then((settled: unknown) => ({ value: settled }), failure) : { value };
  } catch (error) {
    return failure(error);
  }
}

/** Calls and replies are JSON text, which crosses the protocol several times faster than objects. */
export function call(json: string): string | Promise<string> {
  const replies = (JSON.parse(json) as ScriptCall[]).map(answer);
  if (!replies.some((reply) => reply instanceof Promise)) return JSON.stringify(replies);
  return Promise.all(replies.map((reply) => Promise.resolve(reply))).then((settled) => JSON.stringify(settled));
}
