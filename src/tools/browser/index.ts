import type { Tool } from '../definition';
import { cdp } from './cdp';
import { healthCheck } from './health-check';
import { session } from './session';
import { tabs } from './tabs';

export const browserTools: Tool[] = [tabs, session, healthCheck, cdp];
