import { browserTools } from './browser';
import type { Tool } from './definition';
import { devtoolsTools } from './devtools';
import { monitorTools } from './monitors';
import { pageTools } from './page';

/** Every built-in tool, in the order that clients list them. A new tool takes one line in its folder's list. */
export const registry: readonly Tool[] = [...pageTools, ...browserTools, ...monitorTools, ...devtoolsTools];
