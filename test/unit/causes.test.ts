import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isDeletion, parseCookieLine, rejectedCookies } from '../../src/monitors/cookies';
import { componentsIn, condensed } from '../../src/monitors/framework-text';
import { overtakings } from '../../src/monitors/request-patterns';
import { isLibrary } from '../../src/sources/names';
import { shortened } from '../../src/sources/stack';

const SEEDED = { seed: 16, numRuns: 200 };

test("a cookie's problem never holds its value", () => {
  const line = fc.tuple(fc.constantFrom('sid=', '', ' a =', '='), fc.string());
  fc.assert(
    fc.property(line, fc.boolean(), ([name, rest], isCrossSite) => {
      const cookieLine = `${name}S3CRET;${rest}`;
      const blocked = ['SyntaxError', 'InvalidDomain', 'UserPreferences'].map((one) => ({
        cookieLine,
        blockedReasons: [one],
      }));
      expect(JSON.stringify(rejectedCookies(blocked, isCrossSite))).not.toContain('S3CRET');
    }),
    SEEDED,
  );
});

test.each([
  ['a=; max-age=0', true],
  ['a=; Expires=Thu, 01 Jan 1970 00:00:00 GMT', true],
  ['a=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT', false],
  ['a=1', false],
])('%s is a deletion: %s', (line, expected) => expect(isDeletion(parseCookieLine(line))).toBe(expected));

test("text that is no framework's stays as it is", () => {
  const text = fc.array(fc.oneof(fc.string(), fc.constantFrom('\n', '\n  at <Row>', '\n\tin x', '+  a', '\nin b')));
  fc.assert(
    fc.property(text, (parts) => {
      expect(condensed(parts.join(''))).toBe(parts.join(''));
      expect(componentsIn(parts.join(''))).toEqual([]);
    }),
    SEEDED,
  );
});

test("a shortened stack keeps its top, its order and the user's frames", () => {
  fc.assert(
    fc.property(
      fc.array(fc.boolean(), { minLength: 1, maxLength: 80 }),
      fc.integer({ min: 1, max: 30 }),
      (owns, max) => {
        const frames = owns.map((own, at) => ({ url: own ? '/src/a.js' : '/node_modules/b.js', at, own }));
        const kept = shortened(frames, max);
        const ownAfterTop = (list) => list.slice(1).filter(({ own }) => own);
        expect(kept).toHaveLength(Math.min(max, frames.length));
        expect(kept[0]).toBe(frames[0]);
        expect(kept).toEqual(kept.toSorted((a, b) => a.at - b.at));
        expect(ownAfterTop(kept)).toEqual(ownAfterTop(frames).slice(0, max - 1));
      },
    ),
    SEEDED,
  );
});

test.each([
  ['/_next/static/chunks/node_modules_0prscr4zmo2ft._.js', true],
  ['/_next/static/chunks/1daa_next_dist_compiled_react-dom_0mp0cp.js', true],
  ['/@fs/app/.angular/cache/22.3.1/app/dev-server/vite/deps/http.js?v=1', true],
  ['/_next/static/chunks/app_0jq4lm_sf6uat._.js', false],
  ['/_next/static/chunks/_1y23zf2qgmx1w._.js', false],
])('%s is a library: %s', (path, expected) => expect(isLibrary(`http://localhost:3000${path}`)).toBe(expected));

test.each([
  ['one record after another', ['/users/1', 0, 300], ['/users/2', 100, 50], 1],
  ['a batch', ['/users/1', 0, 300], ['/users/2', 1, 50], 0],
  ['a batch of pages', ['/list?page=1', 0, 300], ['/list?page=10', 1, 50], 0],
  ['two endpoints', ['/users', 0, 300], ['/orders', 100, 50], 0],
  ['the same question twice', ['/users', 0, 300], ['/users', 100, 50], 0],
])('replies out of order: %s', (_, first, second, count) => {
  const requests = [first, second].map(([url, time, durationMs], id) => {
    return { id, url, time, durationMs, method: 'GET', resourceType: 'fetch', status: 200, stack: [] };
  });
  expect(overtakings(requests, () => undefined)).toHaveLength(count);
});
