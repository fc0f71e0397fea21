import type { Tool } from '../definition';

export const devtoolsTools: Tool[] = [];
