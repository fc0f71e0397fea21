import type { Tool } from '../definition';
import { pageErrors, pageLog, pageNetwork } from './lists';

export const monitorTools: Tool[] = [pageLog, pageNetwork, pageErrors];
