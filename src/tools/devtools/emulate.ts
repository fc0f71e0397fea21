import * as z from 'zod';
import { act } from '../../actions/act';
import { effectLines } from '../../actions/report';
import { ToolError, invalidArgs } from '../../base/errors';
import { lines, quote } from '../../base/text';
import { checkSiteNotHeld } from '../../browser/takeover';
import { CdpError } from '../../cdp/session';
import { DEVICES, deviceNamed } from '../../devtools/devices';
import { PERMISSIONS, emulationOf, webOriginOf, type Emulated, type Permission } from '../../devtools/emulation';
import { mainDocument } from '../../page/document';
import { definePageTool } from '../definition';

const OFF = /^(none|default|)$/i;
const MAX_SIDE = 10_000;

const text = z.string().max(1000);
const size = z.object({ width: z.number(), height: z.number() }).transform(({ width, height }) => `${width}x${height}`);
const place = z
  .object({ latitude: z.number(), longitude: z.number() })
  .transform(({ latitude, longitude }) => `${latitude},${longitude}`);
const schema = z.object({
  device: text.optional().describe('iPhone 15, Pixel 8, iPad'),
  viewport: z.union([text, size]).optional().describe('800x600'),
  color_scheme: z.enum(['light', 'dark', 'none']).optional(),
  reduced_motion: z.boolean().optional(),
  locale: text.optional(),
  timezone: text.optional().describe('Europe/Paris'),
  geolocation: z.union([text, place]).optional().describe('lat,lon'),
  user_agent: text.optional(),
  network: z.enum(['offline', 'slow_3g', 'slow_4g', 'fast_4g', 'none']).optional(),
  cpu: z.number().min(1).max(20).optional().describe('Slowdown factor'),
  cache: z.boolean().optional().describe('false: no HTTP cache'),
  permissions: z
    .union([text, z.array(text).transform((names) => names.join())])
    .optional()
    .describe('clipboard,notifications'),
  reset: z.boolean().optional(),
});
type Args = z.output<typeof schema>;
type TextSetting = 'device' | 'viewport' | 'locale' | 'timezone' | 'geolocation' | 'user_agent' | 'permissions';

/** Each gives undefined, or throws, for text that it cannot read. */
const READERS: { [Name in TextSetting]: [read: (given: string) => Emulated[Name], remedy: string] } = {
  device: [
    (given) => deviceNamed(given)?.name,
    `Devices: ${Object.keys(DEVICES).join(', ')}; add "landscape" to turn one. Or give viewport.`,
  ],
  viewport: [
    (given) => {
      const [, width = 0, height = 0, scale] =
        /^(\d+) ?[x×,] ?(\d+)(?:[@x]([\d.]+)x?)?$/i.exec(given)?.map(Number) ?? [];
      const fits = [width, height].every((side) => side >= 50 && side <= MAX_SIDE) && !(scale && scale > 5);
      return fits ? { width, height, scale: scale || undefined } : undefined;
    },
    `Give 800x600, or 800x600@2 with a pixel ratio of up to 5. Sides are from 50 to ${MAX_SIDE}.`,
  ],
  locale: [(given) => Intl.DateTimeFormat.supportedLocalesOf(given.replaceAll('_', '-'))[0], 'Give one such as de-DE.'],
  timezone: [
    (timeZone) => {
      const known = new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
      return known.toLowerCase() === timeZone.toLowerCase() ? known : timeZone;
    },
    'Give one such as Europe/Berlin.',
  ],
  geolocation: [
    (given) => {
      const [, latitude = NaN, longitude = NaN] = /^(-?[\d.]+)\s*[, ]\s*(-?[\d.]+)$/.exec(given)?.map(Number) ?? [];
      return Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180 ? { latitude, longitude } : undefined;
    },
    'Give latitude and longitude, such as 52.52,13.4.',
  ],
  user_agent: [(given) => (/^[ -~]+$/.test(given) ? given : undefined), 'Give one line of ASCII.'],
  permissions: [
    (given) => {
      const words = given.toLowerCase().match(/[\w-]+/g) ?? [];
      const names = [
        ...new Set(words.map((name) => name.replaceAll('_', '-').replace(/^clipboard-(read|write)$/, 'clipboard'))),
      ];
      return names.length && names.every((name) => Object.hasOwn(PERMISSIONS, name))
        ? (names as Permission[])
        : undefined;
    },
    `Give any of ${Object.keys(PERMISSIONS).join(', ')}.`,
  ],
};

function read(name: TextSetting, given: string): unknown {
  const [reader, remedy] = READERS[name];
  try {
    const value = reader(given);
    if (value !== undefined) return value;
  } catch {
    // Intl throws for what it does not know.
  }
  throw invalidArgs(`${name} ${quote(given, 80)} is not valid`, remedy);
}

/** The settings that a call changes. One that it turns off is undefined. */
function changesOf(args: Args): Emulated {
  const changes: Record<string, unknown> = {};
  // A device brings its own size.
  if (args.device !== undefined && !OFF.test(args.device)) changes.viewport = undefined;
  for (const name of Object.keys(READERS) as TextSetting[]) {
    const given = args[name]?.trim();
    if (given !== undefined) changes[name] = OFF.test(given) ? undefined : read(name, given);
  }
  const neutral = { color_scheme: 'none', network: 'none', reduced_motion: false, cpu: 1, cache: true };
  for (const name of Object.keys(neutral) as (keyof typeof neutral)[])
    if (args[name] !== undefined) changes[name] = args[name] === neutral[name] ? undefined : args[name];
  return changes;
}

const changesNothing = (args: Args) => !args.reset && !Object.keys(changesOf(args)).length;

export const emulate = definePageTool({
  name: 'emulate',
  title: 'Emulate',
  toolset: 'devtools',
  description: 'Emulate a device or conditions in the tab, until reset. "none" undoes one setting.',
  schema,
  tab: (args) => (changesNothing(args) ? 'read' : 'navigate'),
  check: changesOf,
  announce: (args) => (args.reset ? 'Resetting emulation' : `Emulating ${Object.keys(changesOf(args)).join(', ')}`),
  needs: (args) => ({ actsInTab: !changesNothing(args) }),
  async run(args, context) {
    const { op, caller } = context;
    const { tab } = op;
    const emulation = tab.state.emulation;
    // Permissions belong to the origin, and a locale, a time zone and the CPU to a process that tabs can share.
    const changes = args.reset ? { ...emulation.state, ...changesOf(args) } : changesOf(args);
    if (['permissions', 'geolocation', 'locale', 'timezone', 'cpu'].some((name) => name in changes))
      checkSiteNotHeld(context, tab);
    const identity = ({ device, user_agent, locale }: Emulated) => [device, user_agent, locale].join();
    const before = identity(emulation.state);
    const apply = async () => {
      emulation.callerId = caller.id;
      if (args.permissions !== undefined) emulation.permittedOrigin = webOriginOf(tab.url);
      await op
        .wait(emulation.set({ ...(args.reset ? {} : emulation.state), ...changesOf(args) }))
        .catch((error: unknown) => {
          if (!(error instanceof CdpError)) throw error;
          const remedy = 'Nothing was changed. Another tab of this site, or DevTools, may hold that setting.';
          throw new ToolError('E_UNSUPPORTED', `The browser refused: ${error.reason}`, remedy);
        });
      // Media queries and resize events reach the page with its next frame.
      await mainDocument(op).call(op, 'nextFrames', 2);
    };
    const effects = changesNothing(args) ? {} : await act(context, { frames: [tab.frames.main] }, apply);
    const needs_reload = identity(emulation.state) !== before && tab.url !== 'about:blank';
    return { url: tab.url, emulated: emulation.state, emulation: emulationOf(tab), needs_reload, effects };
  },
  render: ({ emulation, needs_reload, effects }) =>
    lines(
      emulation ? `Emulating ${emulation}.` : 'Nothing is emulated.',
      needs_reload && 'Reload for the server and start-up code to see it.',
      ...effectLines(effects),
    ),
});
