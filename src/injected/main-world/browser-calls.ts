import { PICKERS } from '../../protocol/content-script';
import { holdPicker } from './file-picker';
import type { Wrappers } from './wrappers';

/** Calls that reach outside the page, and so change nothing that an outline shows. */
const NAVIGATOR_CALLS = {
  clipboard: ['writeText', 'write', 'readText', 'read'],
  geolocation: ['getCurrentPosition', 'watchPosition'],
  mediaDevices: ['getUserMedia'],
} as const;

const prototypeOf = (object: object | undefined) => object && (Object.getPrototypeOf(object) as object);

/** Notes what an action asks of the browser, and stands in for the dialogs that no tool could close. */
export class BrowserCalls {
  private readonly made = Object.create(null) as Record<string, true>;
  private readonly printWrappers = new WeakSet<object>();

  constructor(private readonly wrappers: Wrappers) {
    const observe = (owner: object | undefined, name: string, path: string) =>
      wrappers.observe(owner, name, () => (this.made[`${path}.${name}`] = true));
    for (const [part, names] of Object.entries(NAVIGATOR_CALLS)) {
      const owner = prototypeOf(navigator[part as keyof typeof NAVIGATOR_CALLS]);
      for (const name of names) observe(owner, name, `navigator.${part}`);
    }
    observe(prototypeOf(navigator), 'share', 'navigator');
    observe(window.Notification, 'requestPermission', 'Notification');
    for (const name of PICKERS) {
      wrappers.replace(window, name, () => {
        this.made[name] = true;
        return holdPicker(name);
      });
    }
    this.coverPrint();
  }

  names(): string[] {
    return Object.keys(this.made);
  }

  /** The print dialog would block the page. Libraries often print from a new frame, so call this again as frames come. */
  coverPrint(): void {
    // Not by `window.length`, which a global variable named `length` replaces.
    for (let at = 0, view: Window | undefined = window; view; view = window[at++]) {
      // Only a window of another origin hides its prototype.
      if (!Object.getPrototypeOf(view) || this.printWrappers.has(view.print)) continue;
      this.wrappers.replace(view, 'print', () => {
        this.made.print = true;
        view.dispatchEvent(new Event('beforeprint'));
        view.dispatchEvent(new Event('afterprint'));
      });
      if (typeof view.print === 'function') this.printWrappers.add(view.print);
    }
  }
}
