import type { Tool } from '../definition';
import { pageErrors, pageLog, pageNetwork } from './lists';
import { pageMonitor } from './page-monitor';

export const monitorTools: Tool[] = [pageLog, pageNetwork, pageErrors, pageMonitor];
