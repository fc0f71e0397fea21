import { deviceNamed } from '../../devtools/devices';
import { PERMISSIONS } from '../../devtools/emulation';
import type { Step } from '../format';
import { literal } from './literal';

/** Calls to await, the options that only `test.use` can set, and what Playwright has no equivalent for. */
export interface Translation {
  calls: string[];
  options?: Record<string, unknown>;
  missing?: string[];
}

const set = (value: string | undefined) =>
  value === undefined || /^(none|default|)$/i.test(value) ? undefined : value;

export function emulateCode({ arguments: args = {} }: Step<'emulate'>): Translation {
  const device = deviceNamed(set(args.device) ?? '');
  const [width = device?.width, height = device?.height, scale = device?.scale] =
    set(args.viewport)
      ?.match(/[\d.]+/g)
      ?.map(Number) ?? [];
  const [latitude, longitude] =
    set(args.geolocation)
      ?.match(/-?[\d.]+/g)
      ?.map(Number) ?? [];
  const asked = set(args.permissions)?.toLowerCase() ?? '';
  const permissions = Object.entries(PERMISSIONS).flatMap(([name, names]) =>
    asked.includes(name) || (name === 'geolocation' && latitude !== undefined) ? names : [],
  );
  const media = {
    colorScheme: args.color_scheme === 'none' ? null : args.color_scheme,
    reducedMotion: args.reduced_motion === undefined ? undefined : args.reduced_motion ? 'reduce' : null,
  };
  const calls = [
    args.reset && 'page.emulateMedia({ colorScheme: null, reducedMotion: null })',
    (args.reset || args.network) && `page.context().setOffline(${args.network === 'offline'})`,
    (width ?? args.reset ?? args.viewport ?? args.device) &&
      `page.setViewportSize(${literal({ width: width ?? 1280, height: height ?? 720 })})`,
    Object.values(media).some((value) => value !== undefined) && `page.emulateMedia(${literal(media)})`,
    permissions.length > 0 && `page.context().grantPermissions(${literal(permissions)})`,
    latitude !== undefined && `page.context().setGeolocation(${literal({ latitude, longitude })})`,
  ];
  const isMobile = device?.userAgent !== undefined || undefined;
  return {
    calls: calls.filter((call) => typeof call === 'string'),
    options: {
      userAgent: set(args.user_agent) ?? device?.userAgent,
      locale: set(args.locale),
      timezoneId: set(args.timezone),
      deviceScaleFactor: scale,
      isMobile,
      hasTouch: isMobile,
    },
    missing: [
      ...(/\dg$/.test(args.network ?? '') ? ['a slow network'] : []),
      ...((args.cpu ?? 1) > 1 ? ['a slow CPU'] : []),
    ],
  };
}

export function ruleCode({ arguments: args = {} }: Step<'page_monitor'>): string[] | undefined {
  const { command, url, method, response, har, delay = response?.delay } = args;
  const rule = literal({ url: url ?? '*', method: method?.toUpperCase() });
  if (command === 'unmock') return [`unmock(page, ${rule})`];
  if (command === 'block') return [`mock(page, induced, ${rule})`];
  if (command === 'delay') return [`mock(page, induced, ${rule}, ${literal({ real: true, delay })})`];
  if (command !== 'mock' || /^wss?:/.test(url ?? '') || response?.messages || response?.replies) return undefined;
  if (har !== undefined)
    return url === undefined ? [`page.context().routeFromHAR(${literal(har)}, { notFound: "fallback" })`] : undefined;
  return response && [`mock(page, induced, ${rule}, ${literal({ ...response, delay })})`];
}

export function storageCode({ arguments: args = {} }: Step<'storage'>): Translation | undefined {
  const { action, area, key, value = '', path } = args;
  if (action === 'load') return path === undefined ? undefined : { calls: [], options: { storageState: path } };
  if (area === 'indexeddb' || area === 'cache') return undefined;
  const method = { set: 'setItem', delete: 'removeItem', clear: 'clear' }[action as 'set'];
  const calls = (area ? [area] : ['cookies', 'local', 'session']).map((one) => {
    if (one !== 'cookies')
      return `page.evaluate((args) => ${one === 'local' ? 'local' : 'session'}Storage.${method}(...args), ${literal(key === undefined ? [] : [key, value])})`;
    if (action !== 'set') return `page.context().clearCookies(${key === undefined ? '' : literal({ name: key })})`;
    return `page.context().addCookies([{ name: ${literal(key)}, value: ${literal(value.split(';')[0])}, url: new URL("/", page.url()).href }])`;
  });
  return { calls };
}
