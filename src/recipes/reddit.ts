import * as z from 'zod';
import { plural, quote } from '../base/text';
import { parseCount } from './counts';
import { defineRecipe, facts, queryText, renderList } from './recipe';
import type { Card } from './visit';

const IS_POST = '@data-testid="search-post-with-content-preview" or @data-testid="search-sdui-post"';
const VOTES = '[data-testid=search-counter-row] > span:first-of-type';
const COMMENTS = '[data-testid=search-counter-row] > span:last-of-type:not(:first-of-type)';

const LAYOUT = {
  cards: `//*[${IS_POST}][not(ancestor::*[${IS_POST}])]`,
  link: 'a[@data-testid="post-title"]',
  fields: {
    title: 'a[data-testid=post-title]',
    shownTitle: 'a[data-testid=post-title-text]',
    url: 'a[data-testid=post-title-text], a[data-testid=post-title]@href',
    preview: '[data-testid=sdui-post-unit] > search-telemetry-tracker > a:not([data-testid^=post-title])',
    age: 'faceplate-timeago',
    time: 'faceplate-timeago@ts',
    votes: `${VOTES} faceplate-number@number`,
    votesText: VOTES,
    comments: `${COMMENTS} faceplate-number@number`,
    commentsText: COMMENTS,
  },
  nothing: { words: /couldn['’]t find any results/i },
};

const count = (exact: string | null, shown: string | null) =>
  /^-?\d+$/.test(exact ?? '') ? Number(exact) : parseCount(shown);

function parsePosts(cards: Card<keyof typeof LAYOUT.fields>[]) {
  return cards.flatMap((card) => {
    const title = card.title || card.shownTitle;
    if (!title || !card.url) return [];
    const time = Date.parse(card.time ?? '');
    return {
      title,
      description: card.preview || null,
      published: card.age || null,
      published_at: Number.isNaN(time) ? null : new Date(time).toISOString(),
      votes: count(card.votes, card.votesText),
      comments: count(card.comments, card.commentsText),
      url: card.url,
      target: card.target,
    };
  });
}

export const redditSearch = defineRecipe({
  name: 'redditsearch',
  title: 'Search Reddit',
  description: 'Search Reddit posts in your tab: title, preview, date, votes, comments, URL and a target for click.',
  schema: () => z.object({ query: queryText() }),
  address: ({ query }) => `https://www.reddit.com/search/?${new URLSearchParams({ q: query }).toString()}`,
  announce: ({ query }) => `Searching Reddit for ${query}`,
  read: async (visit) => ({ results: await visit.results(LAYOUT, parsePosts) }),
  render: ({ tab_id, results }) =>
    renderList(tab_id, results, ({ title, url, votes, comments, published, published_at, description }) => [
      quote(title),
      facts(
        url,
        votes !== null && plural(votes, 'vote'),
        comments !== null && plural(comments, 'comment'),
        published_at?.slice(0, 10) ?? published,
      ),
      description && quote(description),
    ]),
});
