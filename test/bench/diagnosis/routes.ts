import fs from 'node:fs';
import path from 'node:path';

/**
 * A route yields the calls that an agent makes after the action that showed the symptom, and is stopped at the first
 * result that names the faulty line. It knows `symptom` and the `results` so far. `again` repeats that action.
 */

const SCRIPT = fs.readFileSync(path.join(__dirname, 'page-script.js'), 'utf8').replace(/^[^]*?export /, '');
const STACK_FRAME = /https?:\/\/\S+:\d+:\d+/g;

/** Reads the source through the page. Only `nextToRead` knows the fault, and it picks among the files seen so far. */
function* readingSource({ agent, symptom, results, nextToRead }) {
  const read = (question) => () => (agent.read ?? agent.evaluate)(`(${SCRIPT})(${JSON.stringify(question)})`);
  const selector = symptom.wrong ?? symptom.dead;
  const stack = symptom.thrown && results.join('\n').match(STACK_FRAME)?.join('\n');
  if (stack) yield read({ stack });
  if (selector && !nextToRead()) yield read({ selector });
  const tried = new Set();
  for (let file = nextToRead(); file && !tried.has(file); file = nextToRead()) {
    tried.add(file);
    yield read({ file });
  }
}

export function* peerRoute(context) {
  const { agent, symptom, results } = context;
  const inquiries = symptom.thrown ? agent.inquiries.error : symptom.failed ? agent.inquiries.request : [];
  for (const inquire of inquiries) yield () => inquire(results.join('\n'));
  yield* readingSource(context);
}

/** The call that the tool's description gives for the symptom, then what the results advise, then the peers' way. */
export function* ourRoute(context) {
  const { agent, symptom, results, again } = context;
  const advises = (pattern) => pattern.test(results.at(-1));
  const question = symptom.wrong
    ? { action: 'why', selector: symptom.wrong, value: symptom.missing }
    : { action: 'calls' };
  const ask = () => agent.call('trace', question);
  if (!symptom.failed) yield ask;
  if (advises(/call server attach/)) {
    const mustRepeat = advises(/act again/);
    yield () => agent.call('server', { action: 'attach' });
    yield mustRepeat ? again : ask;
    if (advises(/repeat the action/)) yield* [again, ask];
  }
  if (symptom.dead && advises(/call inspect/)) yield () => agent.call('inspect', { selector: symptom.dead });
  yield* readingSource(context);
}
