import { tokensOf } from './operations';

/** The demo's bugs, each with the facts that an agent needs before it can make the fix. */
const BUGS = {
  'TypeError on load': { facts: { error: [/reading 'city'/, /account\.js:2/] } },
  '500 on load': { facts: { request: [/recommendations/, /500/, /No product has the id .*grinder/] } },
  'TypeError on a click': {
    click: { id: 'apply-coupon', label: 'Apply coupon' },
    facts: { error: [/Cannot read/, /cart\.js:13/] },
  },
  '500 and a rejection on a click': {
    click: { id: 'checkout', label: 'Check out' },
    facts: { request: [/500/, /No product has the id undefined/], error: [/(api|checkout|cart)\.js:\d+/] },
  },
  'covered button': { click: { id: 'empty-cart', label: 'Empty cart' }, facts: { error: [/toast/] } },
};

/** For each bug: the calls and tokens that a caller who knows the shortest way spends on the facts, from the action on. */
export async function measureDiagnoses(agent, url) {
  const rows = {};
  for (const [name, { click, facts }] of Object.entries(BUGS)) {
    const results = [];
    const note = async (call) => results.push((await call).text);
    await agent.warmUp?.();
    const opening = await agent.navigate(url);
    await agent.evaluate('new Promise((resolve) => setTimeout(resolve, 300))');
    if (click && agent.needsRefs) await note(agent.snapshot());
    const snapshots = results.length;
    await note(click ? agent.click(click, results[0]) : opening);
    const seen = () => results.slice(snapshots).join('\n');
    const knows = (patterns) => patterns.every((pattern) => pattern.test(seen()));
    for (const [kind, patterns] of Object.entries(facts)) {
      for (const inquire of agent.inquiries[kind]) if (!knows(patterns)) await note(inquire(seen()));
    }
    if (process.env.WEB_DEBUG_BENCH_SHOW) console.error(`--- ${name}\n${seen()}`);
    rows[name] = {
      calls: results.length,
      tokens: tokensOf(results.join('\n')),
      found: knows(Object.values(facts).flat()),
    };
  }
  return rows;
}
