import type { Tool } from '../definition';
import { audit } from './audit';
import { debug } from './debug';
import { inspect } from './inspect';

export const devtoolsTools: Tool[] = [inspect, debug, audit];
