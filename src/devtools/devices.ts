export interface Device {
  width: number;
  height: number;
  scale: number;
  /** `%v` stands for the browser's version. Desktop devices have none. */
  userAgent?: string;
}

const apple = (system: string) =>
  `Mozilla/5.0 (${system} 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1`;
const IPHONE = apple('iPhone; CPU iPhone OS');
const IPAD = apple('iPad; CPU OS');
const ANDROID =
  'Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%v Mobile Safari/537.36';

/** Screens in CSS pixels, in portrait. */
export const DEVICES: Record<string, Device> = {
  'iPhone 15': { width: 393, height: 852, scale: 3, userAgent: IPHONE },
  'iPhone SE': { width: 375, height: 667, scale: 2, userAgent: IPHONE },
  'iPhone 12': { width: 390, height: 844, scale: 3, userAgent: IPHONE },
  'iPhone 13': { width: 390, height: 844, scale: 3, userAgent: IPHONE },
  'iPhone 14': { width: 390, height: 844, scale: 3, userAgent: IPHONE },
  'iPhone 15 Pro Max': { width: 430, height: 932, scale: 3, userAgent: IPHONE },
  'iPhone 16': { width: 393, height: 852, scale: 3, userAgent: IPHONE },
  'Pixel 8': { width: 412, height: 915, scale: 2.625, userAgent: ANDROID },
  'Pixel 7': { width: 412, height: 915, scale: 2.625, userAgent: ANDROID },
  'Galaxy S24': { width: 360, height: 780, scale: 3, userAgent: ANDROID },
  iPad: { width: 820, height: 1180, scale: 2, userAgent: IPAD },
  'iPad Mini': { width: 744, height: 1133, scale: 2, userAgent: IPAD },
  'iPad Pro': { width: 1024, height: 1366, scale: 2, userAgent: IPAD },
  Laptop: { width: 1440, height: 900, scale: 2 },
  Desktop: { width: 1920, height: 1080, scale: 1 },
};

const plain = (name: string) => name.toLowerCase().replace(/[^a-z\d]/g, '');
const ALIASES: Record<string, string> = {
  iphone: 'iphone15',
  mobile: 'iphone15',
  phone: 'iphone15',
  pixel: 'pixel8',
  android: 'pixel8',
  tablet: 'ipad',
};

/** A device by its name in any spelling, rotated if the name ends in `landscape`. */
export function deviceNamed(given: string): (Device & { name: string }) | undefined {
  const wanted = plain(given).replace(/landscape$/, '');
  const [name, device] = Object.entries(DEVICES).find(([known]) => plain(known) === (ALIASES[wanted] ?? wanted)) ?? [];
  if (!name || !device) return undefined;
  const isTurned = wanted !== plain(given) && device.height > device.width;
  return isTurned
    ? { ...device, name: `${name} landscape`, width: device.height, height: device.width }
    : { ...device, name };
}
