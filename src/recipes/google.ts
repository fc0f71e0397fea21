import * as z from 'zod';
import { quote } from '../base/text';
import { defineRecipe, queryText, renderList } from './recipe';
import type { Card, CardLayout } from './visit';

type Field = 'title' | 'url' | 'description';

const LAYOUT: CardLayout<Field> = {
  // The largest box around one titled link: as a rule a child of #rso, but one child may group several results.
  cards: '//*[@id="rso"]//div[count(.//a[.//h3])=1][parent::*[@id="rso" or count(.//a[.//h3])>1]]',
  link: 'a[.//h3]',
  fields: { title: 'a h3', url: 'a:has(h3)@href', description: '[data-sncf="1"]' },
  nothing: { css: 'body:not(:has(#rso h3)) :is(#topstuff, #botstuff) p[role=heading] em' },
};

/** Where a link leads, if Google's redirect says so. An opaque redirect is kept: it still opens the result. */
function destinationOf(href: string): string {
  const { hostname, pathname, searchParams } = new URL(href);
  if (!/^www\.google\.[a-z.]+$/.test(hostname) || !['/url', '/goto'].includes(pathname)) return href;
  return [searchParams.get('url'), searchParams.get('q')].find((value) => /^https?:\/\/\S+$/.test(value ?? '')) ?? href;
}

function parseResults(cards: Card<Field>[]) {
  return cards.flatMap(({ title, url, description, target, visible }) =>
    visible && title && url && /^https?:/.test(url) && URL.canParse(url)
      ? [{ title, description: description || null, url: destinationOf(url), target }]
      : [],
  );
}

export const googleSearch = defineRecipe({
  name: 'googlesearch',
  title: 'Search Google',
  description: 'Search Google in your tab. Returns the first page: title, description, URL and a target for click.',
  schema: () => z.object({ query: queryText() }),
  address: ({ query }) => `https://www.google.com/search?${new URLSearchParams({ q: query }).toString()}`,
  announce: ({ query }) => `Searching Google for ${query}`,
  read: async (visit) => ({ results: await visit.results(LAYOUT, parseResults) }),
  render: ({ tab_id, results }) =>
    renderList(tab_id, results, ({ title, url, description }) => [
      quote(title),
      url,
      description && quote(description),
    ]),
});
