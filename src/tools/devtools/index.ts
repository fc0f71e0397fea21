import type { Tool } from '../definition';
import { audit } from './audit';
import { debug } from './debug';
import { flow } from './flow';
import { inspect } from './inspect';

export const devtoolsTools: Tool[] = [inspect, debug, audit, flow];
