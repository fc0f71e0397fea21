import type { Tab } from '../browser/tab';
import { callSource } from '../cdp/injected';

/** Has each document and worker of the tab note its built-ins, for `withBuiltIns`, before its own scripts run. */
export function captureBuiltIns(tab: Tab): void {
  // In a page that has run already, this can meet broken built-ins itself.
  const source = `try{${callSource('built-ins.capture', [])}}catch{}`;
  tab.eachTarget(({ session, type }) => {
    if (type === 'worker') session.post('Runtime.evaluate', { expression: source, silent: true });
    else if (type === 'page' || type === 'iframe')
      session.post('Page.addScriptToEvaluateOnNewDocument', { source, runImmediately: true });
  });
}
