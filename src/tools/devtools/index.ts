import type { Tool } from '../definition';
import { debug } from './debug';

export const devtoolsTools: Tool[] = [debug];
