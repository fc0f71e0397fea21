import { within } from '../base/async';
import { ignore } from '../base/errors';
import { clip } from '../base/text';
import type { Tab, TabTarget, Viewport } from '../browser/tab';
import { CdpError, type CdpSession } from '../cdp/session';
import { pageZoom, setCssViewport } from '../page/zoom';
import { isLocal } from '../sources/names';
import { deviceNamed } from './devices';

/** Latency in milliseconds, and kilobits a second down and up. */
export const NETWORKS = {
  offline: [0, 0, 0],
  slow_3g: [2000, 400, 400],
  slow_4g: [560, 1440, 675],
  fast_4g: [165, 8100, 1350],
} as const;

/** What a page can be granted, with the names that the Permissions API has for each. */
export const PERMISSIONS = {
  clipboard: ['clipboard-read', 'clipboard-write'],
  notifications: ['notifications'],
  geolocation: ['geolocation'],
  camera: ['camera'],
  microphone: ['microphone'],
  midi: ['midi'],
  'persistent-storage': ['persistent-storage'],
  'idle-detection': ['idle-detection'],
  'local-fonts': ['local-fonts'],
  'window-management': ['window-management'],
} as const;
export type Permission = keyof typeof PERMISSIONS;

/** What is emulated. Anything absent is the browser's own. */
export interface Emulated {
  device?: string;
  viewport?: { width: number; height: number; scale?: number };
  color_scheme?: 'light' | 'dark';
  reduced_motion?: true;
  locale?: string;
  timezone?: string;
  geolocation?: { latitude: number; longitude: number };
  user_agent?: string;
  network?: keyof typeof NETWORKS;
  cpu?: number;
  cache?: false;
  permissions?: Permission[];
}
type Setting = keyof Emulated;

const CHILD_TIMEOUT_MS = 1000;

export const webOriginOf = (url: string): string | undefined =>
  /^https?:/.test(url) ? new URL(url).origin : undefined;

/** One tab's overrides. Chrome cannot list them, so this record is the only way to show and undo them. */
export class Emulation {
  state: Emulated = {};
  /** Who set the overrides. They are undone when that caller disconnects. */
  callerId: string | undefined;
  private readonly targets = new Set<TabTarget>();
  /** What has been granted, as `name origin`. */
  private readonly granted = new Set<string>();
  /** `permissions` hold for the site that they were given to, and do not follow the tab to another. */
  permittedOrigin: string | undefined;
  private product = '';
  /** The emulated viewport, and the page zoom that it was set for. */
  private sized: { metrics: Viewport; zoom?: number } | undefined;

  constructor(private readonly tab: Tab) {
    tab.eachTarget((target) => {
      this.targets.add(target);
      target.session.closed.on(() => this.targets.delete(target));
      void Promise.allSettled(this.applyTo(target, Object.keys(this.state) as Setting[]));
    });
    tab.frames.navigated.on(
      ({ frame }) => void (frame.parent ?? Promise.allSettled([this.grant(), this.followZoom()])),
    );
  }

  /** Permissions belong to the browser context, so they would outlive the tab. */
  dispose(): void {
    this.state = {};
    this.grant().catch(ignore);
  }

  /** Makes these the overrides: all of them or, if the browser refuses one, none. */
  async set(wanted: Emulated): Promise<void> {
    const before = this.state;
    const next = JSON.parse(JSON.stringify(wanted)) as Emulated;
    const changed = (Object.keys({ ...before, ...next }) as Setting[]).filter(
      (name) => JSON.stringify(before[name]) !== JSON.stringify(next[name]),
    );
    try {
      await this.apply(next, changed);
    } catch (error) {
      await this.apply(before, changed).catch(ignore);
      throw error;
    } finally {
      this.tab.changed.emit();
    }
  }

  private async apply(state: Emulated, changed: Setting[]): Promise<void> {
    const { tab } = this;
    if (state.device)
      this.product ||= (await tab.connection.root.send('Browser.getVersion').catch(ignore))?.product ?? '';
    this.state = state;
    const device = deviceNamed(state.device ?? '');
    tab.hasTouch = device?.userAgent !== undefined;
    const size = state.viewport ?? device;
    const metrics = size && {
      width: size.width,
      height: size.height,
      deviceScaleFactor: size.scale ?? device?.scale ?? 0,
      mobile: device?.userAgent !== undefined,
    };
    await Promise.all([
      ...[...this.targets].map((target) => {
        const sent = this.applyTo(target, changed);
        return target.session === tab.session ? Promise.all(sent) : within(CHILD_TIMEOUT_MS, Promise.allSettled(sent));
      }),
      (changed.includes('device') || changed.includes('viewport')) && this.resize(metrics),
      tab.state.interceptor.disableCache(this, state.cache === false),
      this.grant(),
    ]);
  }

  private async resize(metrics: Viewport | undefined): Promise<void> {
    const sized = (this.sized = metrics && { metrics, zoom: undefined as number | undefined });
    if (sized) sized.zoom = await setCssViewport(this.tab, sized.metrics);
    else await this.tab.setViewport(this.tab.defaultViewport);
  }

  /** Another host may have another page zoom. */
  private async followZoom(): Promise<void> {
    const { sized } = this;
    if (!sized || sized.metrics.mobile) return;
    if ((await pageZoom(this.tab)) !== sized.zoom && this.sized === sized) await this.resize(sized.metrics);
  }

  private applyTo({ session, type }: TabTarget, changed: Setting[]): Promise<unknown>[] {
    const { state } = this;
    const sent: Promise<unknown>[] = [];
    const when = (settings: Setting[], send: () => Promise<unknown>) =>
      settings.some((name) => changed.includes(name)) && sent.push(send());
    when(['network'], () => throttle(session, state.network));
    when(['device', 'locale', 'user_agent'], () => this.identify(session));
    if (type !== 'page' && type !== 'iframe') return sent;

    const features = [
      { name: 'prefers-color-scheme', value: state.color_scheme ?? '' },
      { name: 'prefers-reduced-motion', value: state.reduced_motion ? 'reduce' : '' },
    ];
    const isTouch = this.tab.hasTouch;
    when(['color_scheme', 'reduced_motion'], () => session.send('Emulation.setEmulatedMedia', { features }));
    when(['device'], () => session.send('Emulation.setTouchEmulationEnabled', { enabled: isTouch, maxTouchPoints: 5 }));
    when(['locale'], () => session.send('Emulation.setLocaleOverride', { locale: state.locale }));
    when(['timezone'], () => session.send('Emulation.setTimezoneOverride', { timezoneId: state.timezone ?? '' }));
    when(['cpu'], () => session.send('Emulation.setCPUThrottlingRate', { rate: state.cpu ?? 1 }));
    when(['geolocation'], () =>
      state.geolocation
        ? session.send('Emulation.setGeolocationOverride', { ...state.geolocation, accuracy: 10 })
        : session.send('Emulation.clearGeolocationOverride'),
    );
    return sent;
  }

  private identify(session: CdpSession): Promise<unknown> {
    const { device = '', locale, user_agent } = this.state;
    const version = `${/\/(\d+)/.exec(this.product)?.[1] ?? 140}.0.0.0`;
    const userAgent = user_agent ?? deviceNamed(device)?.userAgent?.replace('%v', version) ?? '';
    // Safari sends no client hints, and an empty user agent is the browser's own, with its hints.
    const isAndroid = user_agent === undefined && userAgent.includes('Android');
    const userAgentMetadata = isAndroid
      ? {
          platform: 'Android',
          platformVersion: '14',
          architecture: '',
          model: device.replace(/ landscape$/, ''),
          mobile: true,
        }
      : undefined;
    return session.send('Network.setUserAgentOverride', { userAgent, acceptLanguage: locale, userAgentMetadata });
  }

  /** Grants the permissions, and that to read an emulated position. Revokes what no longer applies. */
  private async grant(): Promise<void> {
    const { tab, granted, state } = this;
    const origin = webOriginOf(tab.url);
    // Given in an empty tab, they wait for a local site: opening any other needs no approval from the user.
    if (state.permissions && isLocal(tab.url)) this.permittedOrigin ??= origin;
    const asked = (state.permissions ?? []).flatMap((name) => PERMISSIONS[name]);
    const wanted = [
      ...(origin && state.geolocation ? [`geolocation ${origin}`] : []),
      ...(this.permittedOrigin ? asked.map((name) => `${name} ${this.permittedOrigin}`) : []),
    ];
    const permit = async (grant: string, setting: 'granted' | 'prompt') => {
      const [name = '', site] = grant.split(' ');
      const request = { permission: { name }, setting, origin: site, browserContextId: tab.contextId };
      await tab.connection.root.send('Browser.setPermission', request).catch((error: unknown) => {
        // Through the companion, the user answers the page's prompt for the position.
        if (setting === 'granted' && (asked as string[]).includes(name)) throw error;
      });
    };
    const stale = [...granted].filter((grant) => !wanted.includes(grant) && granted.delete(grant));
    const added = wanted.filter((grant) => !granted.has(grant) && granted.add(grant));
    await Promise.all([
      ...stale.map((grant) => permit(grant, 'prompt')),
      ...added.map((grant) => permit(grant, 'granted')),
    ]);
  }
}

function throttle(session: CdpSession, network: Emulated['network']): Promise<unknown> {
  const [latency, down, up] = network ? NETWORKS[network] : [0, 0, 0];
  const bytes = (kilobits: number) => (kilobits ? (kilobits * 1000) / 8 : -1);
  const conditions = {
    offline: network === 'offline',
    latency,
    downloadThroughput: bytes(down),
    uploadThroughput: bytes(up),
  };
  return Promise.all([
    session.send('Network.emulateNetworkConditionsByRule', {
      matchedNetworkConditions: network ? [{ urlPattern: '', ...conditions }] : [],
      emulateOfflineServiceWorker: conditions.offline,
    }),
    session.send('Network.overrideNetworkState', conditions),
  ]).catch((error: unknown) => {
    if (!(error instanceof CdpError)) throw error;
    // An older browser has only the deprecated command.
    return session.send('Network.emulateNetworkConditions', conditions);
  });
}

/** What is emulated in a tab, in a few words, for the results that it could explain. Undefined if nothing is. */
export function emulationOf(tab: Tab): string | undefined {
  const { state, permittedOrigin } = tab.state.emulation;
  const { geolocation: place } = state;
  const size = state.viewport ?? deviceNamed(state.device ?? '');
  const parts = [
    state.device,
    size && `${size.width}x${size.height}${size.scale ? `@${size.scale}` : ''}`,
    state.color_scheme,
    state.reduced_motion && 'reduced motion',
    state.locale,
    state.timezone,
    place && `position ${place.latitude},${place.longitude}`,
    state.user_agent && `user agent ${JSON.stringify(clip(state.user_agent, 40))}`,
    state.network,
    state.cpu && `CPU ${state.cpu}x slower`,
    state.cache === false && 'no cache',
    state.permissions &&
      `permission for ${state.permissions.join(' and ')} at ${permittedOrigin ?? 'the next local site'}`,
  ];
  return parts.filter(Boolean).join(', ') || undefined;
}
