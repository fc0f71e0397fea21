import type { SitePosition } from '../../protocol/trace';
import type { Step } from './history';
import { isMarkup, tagOf } from './objects';
import { descendants, positionOf, type Site } from './sites';

/** Source maps of templates are often a few lines off, so a position comes with words that its line should have. */

const MAX_WORDS = 4;

export function functionPlace(site: Site): SitePosition {
  return { ...positionOf(site), words: site.name.length > 2 ? [site.name] : ['function', '=>'] };
}

export function placeOf({ site, value }: Step): SitePosition {
  if (isMarkup(value) && site.kind === 'call') return { ...positionOf(site), tag: tagOf(value) || undefined };
  const wordOf = ({ kind, name }: Site) =>
    kind === 'literal' ? /^"(.{2,})"$/.exec(name)?.[1] : /^[a-z]\w+$/i.test(name) ? name : undefined;
  const key = site.parent?.keys?.[site.parent.children.indexOf(site)];
  const words = [site, ...descendants(site)].flatMap((one) => wordOf(one) ?? []).slice(0, MAX_WORDS);
  return { ...positionOf(site), words: key ? [...words, key] : words };
}
