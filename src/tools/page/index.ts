import type { Tool } from '../definition';
import { executeJs } from './execute-js';
import { navigate } from './navigate';

export const pageTools: Tool[] = [navigate, executeJs];
