import { describe } from 'vitest';
import { chat } from './suites/chat';
import { connections } from './suites/connections';
import { consolePanel } from './suites/console';
import { screenshotsAndActivity } from './suites/gallery';
import { liveView } from './suites/live-view';
import { networkPanel } from './suites/network';
import { workbench } from './suites/workbench';
import { useWindow } from './window';

useWindow();

// The first needs a window in which nothing has been used, and the last reloads it.
describe('chat', chat);
describe('Console', consolePanel);
describe('Network', networkPanel);
describe('Live View', liveView);
describe('Screenshots and Activity', screenshotsAndActivity);
describe('connections', connections);
describe('workbench', workbench);
