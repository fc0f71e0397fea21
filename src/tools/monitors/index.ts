import type { Tool } from '../definition';

export const monitorTools: Tool[] = [];
