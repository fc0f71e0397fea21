import { chat } from './suites/chat';
import { connections } from './suites/connections';
import { consolePanel } from './suites/console';
import { consoleMessages } from './suites/console-messages';
import { consolePrompt } from './suites/console-prompt';
import { flows } from './suites/flows';
import { screenshotsAndActivity } from './suites/gallery';
import { layout } from './suites/layout';
import { liveTabs } from './suites/live-tabs';
import { liveView } from './suites/live-view';
import { networkPanel } from './suites/network';
import { networkDetails } from './suites/network-details';
import { outside } from './suites/outside';
import { serversSuite } from './suites/servers';
import { why } from './suites/why';
import { workbench } from './suites/workbench';
import { suite, useWindow } from './window';

useWindow();

// Each suite passes alone. Together, chat is first because it checks that the engine is not loaded yet, and workbench
// is last because it changes the display language.
suite('chat', chat);
suite('Console', consolePanel);
suite('Console messages', consoleMessages);
suite('Console prompt', consolePrompt);
suite('Network', networkPanel);
suite('Network in detail', networkDetails);
suite('Live View', liveView);
suite("Live View's tabs", liveTabs);
suite('layout', layout);
suite('Why?', why);
suite('Screenshots and Activity', screenshotsAndActivity);
suite('flows', flows);
suite('connections', connections);
suite('from outside, and after a reload', outside);
// Late, because the servers' lines stay in every Console.
suite('servers', serversSuite);
suite('workbench', workbench);
