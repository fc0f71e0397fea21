import { flow } from '../flows/tool';
import { trace } from '../flows/trace/tool';
import { browserTools } from '../tools/browser';
import type { Tool } from '../tools/definition';
import { devtoolsTools } from '../tools/devtools';
import { monitorTools } from '../tools/monitors';
import { pageTools } from '../tools/page';

/** Every built-in tool, in the order that clients list them. A new tool takes one line in its folder's list. */
export const registry: readonly Tool[] = [
  ...pageTools,
  ...browserTools,
  ...monitorTools,
  ...devtoolsTools,
  trace,
  flow,
];
