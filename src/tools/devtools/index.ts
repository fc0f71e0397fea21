import type { Tool } from '../definition';
import { server } from '../server/server';
import { audit } from './audit';
import { debug } from './debug';
import { emulate } from './emulate';
import { inspect } from './inspect';
import { pageTools } from './page-tools';
import { profile } from './profile';
import { record } from './record';
import { storage } from './storage';

export const devtoolsTools: Tool[] = [inspect, debug, server, emulate, storage, profile, audit, record, pageTools];
