import * as z from 'zod';
import { lines, quote } from '../base/text';
import { at, listAt, stringAt } from './json';
import { changed, refusalIn } from './obstacles';
import { defineRecipe, queryText } from './recipe';
import { regionCode } from './regions';
import type { Visit } from './visit';

const SITE = 'trends.google.com';
const DATES = ['today 1-m', 'today 3-m', 'today 12-m', 'today 5-y', 'all'] as const;
const MAX_TERMS = 5;

interface Scope {
  date: string;
  geo: string;
}

interface Point {
  date: string;
  value: number;
  /** The period has not ended, so the value will change. */
  partial?: true;
}

const scopeSchema = () => ({
  date: z.enum(DATES).default('today 1-m'),
  geo: z.string().max(100).default('Worldwide').describe('Worldwide (default), or a code such as US or US-CA'),
});

/** Opens the home page, because the chart page would request the same data again and the site is rate-limited. */
function startPage({ geo }: Scope): string {
  regionCode(geo);
  return `https://${SITE}/trends/`;
}

/** One list of points for each term. */
function parseTimeline(reply: unknown, terms: number): Point[][] {
  const rows = at(reply, 'default.timelineData');
  if (!Array.isArray(rows)) throw changed(SITE, 'timeline');
  return Array.from({ length: terms }, (_, term) =>
    rows.map((row: unknown) => {
      const [time, value] = [new Date(Number(stringAt(row, 'time')) * 1000), at(row, `value.${term}`)];
      if (typeof value !== 'number' || Number.isNaN(time.getTime())) throw changed(SITE, 'timeline');
      return { date: time.toISOString().slice(0, 10), value, ...(at(row, 'isPartial') === true && { partial: true }) };
    }),
  );
}

function parseRelated(reply: unknown) {
  if (!Array.isArray(at(reply, 'default.rankedList'))) throw changed(SITE, 'related queries');
  const ranking = (list: number) =>
    listAt(reply, `default.rankedList.${list}.rankedKeyword`).map((row, index) => {
      const [query, value] = [stringAt(row, 'query'), at(row, 'value')];
      if (!query || typeof value !== 'number') throw changed(SITE, 'related queries');
      return { rank: index + 1, query, value, isBreakout: !/\d/.test(stringAt(row, 'formattedValue') ?? '0') };
    });
  return {
    top: ranking(0).map(({ rank, query, value }) => ({ rank, query, interest: value })),
    rising: ranking(1).map(({ rank, query, value, isBreakout }) => ({
      rank,
      query,
      change: isBreakout ? 'breakout' : `+${value}%`,
      change_percent: value,
    })),
  };
}

/** Asks for a comparison. Each of its charts, or widgets, is then fetched with a token of its own. */
async function explore(visit: Visit, terms: string[], { date, geo }: Scope) {
  const refusal = refusalIn(SITE, await visit.look());
  if (refusal) throw refusal;
  const path = (endpoint: string, request: unknown, token?: string) => {
    const query = new URLSearchParams({ hl: 'en-US', tz: '0', req: JSON.stringify(request), ...(token && { token }) });
    return `/trends/api/${endpoint}?${query.toString()}`;
  };
  const code = regionCode(geo);
  const comparisonItem = terms.map((keyword) => ({ keyword, time: date, geo: code }));
  const request = { comparisonItem, category: 0, property: '' };
  const widgets = listAt(await visit.fetchJson('charts', path('explore', request), { method: 'POST' }), 'widgets');
  const load = (id: string, endpoint: string, what: string) => {
    const widget = widgets.find((one) => stringAt(one, 'id')?.startsWith(id));
    if (!widget) throw changed(SITE, what);
    return visit.fetchJson(what, path(`widgetdata/${endpoint}`, at(widget, 'request'), stringAt(widget, 'token')));
  };
  const chart = new URLSearchParams({ q: terms.join(','), date, ...(code && { geo: code }) });
  return {
    about: { date, geo: code || 'Worldwide', url: `https://${SITE}/trends/explore?${chart.toString()}` },
    trends: parseTimeline(await load('TIMESERIES', 'multiline', 'timeline'), terms.length),
    related: async () => parseRelated(await load('RELATED_QUERIES', 'relatedsearches', 'related queries')),
  };
}

function renderTable(about: Scope & { tab_id: number }, series: { term: string; trend: Point[] }[]): string {
  const points = series[0]?.trend ?? [];
  return lines(
    `Search interest, 0 to 100, ${about.geo}, ${about.date}. Opened tab ${about.tab_id}, now your current one.`,
    points.length
      ? `date ${series.map(({ term }) => quote(term)).join(' ')}`
      : 'Google has too little data for a trend.',
    ...points.map(
      ({ date, partial }, row) =>
        `${date} ${series.map(({ trend }) => trend[row]?.value).join(' ')}${partial ? ' (partial)' : ''}`,
    ),
  );
}

export const googleTrends = defineRecipe({
  name: 'googletrends',
  title: 'Read Google Trends',
  description: 'Search interest in one term over time, with its top and rising related queries. Opens a new tab.',
  schema: () => z.object({ query: queryText(), ...scopeSchema() }),
  address: startPage,
  newTab: true,
  announce: ({ query }) => `Reading Google Trends for ${query}`,
  async read(visit, { query, ...scope }) {
    const { about, trends, related } = await explore(visit, [query], scope);
    return { query, ...about, trend: trends[0] ?? [], ...(await related()) };
  },
  render: ({ query, trend, top, rising, ...about }) =>
    lines(
      renderTable(about, [{ term: query, trend }]),
      `Top: ${top.map((row) => `${quote(row.query)} ${row.interest}`).join(', ') || 'none'}`,
      `Rising: ${rising.map((row) => `${quote(row.query)} ${row.change}`).join(', ') || 'none'}`,
    ),
});

export const googleTrendsCompare = defineRecipe({
  name: 'googletrends_compare',
  title: 'Compare Google Trends',
  description: 'Search interest in up to five terms over time, on one 0-100 scale. Opens a new tab.',
  schema: () => z.object({ terms: z.array(queryText()).min(1).max(MAX_TERMS), ...scopeSchema() }),
  address: startPage,
  newTab: true,
  announce: ({ terms }) => `Comparing ${terms.join(', ')} in Google Trends`,
  async read(visit, { terms, ...scope }) {
    const { about, trends } = await explore(visit, terms, scope);
    return { terms, ...about, series: terms.map((term, index) => ({ term, trend: trends[index] ?? [] })) };
  },
  render: ({ series, ...about }) => renderTable(about, series),
});
