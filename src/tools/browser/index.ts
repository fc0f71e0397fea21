import type { Tool } from '../definition';
import { tabs } from './tabs';

export const browserTools: Tool[] = [tabs];
