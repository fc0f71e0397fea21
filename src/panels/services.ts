import { PageValues } from '../devtools/page-values';
import type { Runtime } from '../runtime/runtime';
import type { PanelServices } from './context';
import { Focus } from './focus';
import { Picker } from './picker';
import { UserTools } from './user-tools';

/** What an engine's panels share, whichever host shows them. */
export type SharedServices = Omit<PanelServices, 'host'>;

export function sharedServices(runtime: Runtime, addresses?: { remember(url: string): void }): SharedServices {
  const focus = new Focus(runtime);
  const tools = new UserTools(runtime, addresses);
  const values = new PageValues(runtime.browsers.everyTab, runtime.monitors);
  return { runtime, focus, tools, values, picker: new Picker(runtime, focus, tools), log: runtime.log };
}
