import { afterAll, afterEach, beforeAll } from 'vitest';
import { startEngine } from './engine';

/** An engine with the recipes on, whose sites are answered by the product's own mocks. */
export function useRecipes(options = {}) {
  const web = { requests: [] };
  const mocksOf = (caller) => web.runtime.network.scope(caller).mocks;
  beforeAll(() => {
    Object.assign(web, startEngine({ toolsets: ['core', 'recipes'], ...options }));
  });
  afterEach(async () => {
    web.requests = [];
    await mocksOf(web.caller).remove();
  });
  afterAll(() => web.stop());

  /** Answers a pattern of addresses. A function gets the request, with its `query` and its `json` body. */
  web.answer = (url, response, caller = web.caller) =>
    mocksOf(caller).mock({ url }, (request) => {
      if (request.url.endsWith('/favicon.ico')) return { status: 204 };
      const query = Object.fromEntries(new URL(request.url).searchParams);
      const seen = { ...request, query, json: request.body ? JSON.parse(request.body) : undefined };
      web.requests.push(seen);
      return typeof response === 'function' ? response(seen) : response;
    });
  web.error = async (name, args, call = {}) => JSON.parse(await web.failure(name, args, { ...call, json: true }));
  return web;
}
