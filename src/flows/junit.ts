import type { ReplayResult } from './result';

/** XML 1.0 cannot hold most control characters, even as references. */
const NOT_XML = /[^\t\n\r -\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu;

const escape = (text: string) =>
  text.replace(NOT_XML, '\uFFFD').replace(/[&<>"\r]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const seconds = (ms: number) => (ms / 1000).toFixed(3);

function attributes(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${escape(String(value).replace(/\s+/g, ' '))}"`)
    .join('');
}

/** A flow that was not checked is an `error`, since CI systems count a `skipped` one as harmless. */
function testCase({ name, path, verdict, reason, summary, duration_ms }: ReplayResult): string {
  const tag = { passed: 'system-out', failed: 'failure', not_checked: 'error' }[verdict];
  const details = verdict === 'passed' ? '' : attributes({ message: reason, type: verdict });
  return [
    `    <testcase${attributes({ name, classname: 'flows', file: path, time: seconds(duration_ms) })}>`,
    `      <${tag}${details}>${escape(summary)}</${tag}>`,
    '    </testcase>',
  ].join('\n');
}

export function toJUnit(results: ReplayResult[]): string {
  const totals = attributes({
    name: 'web-debug',
    tests: results.length,
    failures: results.filter(({ verdict }) => verdict === 'failed').length,
    errors: results.filter(({ verdict }) => verdict === 'not_checked').length,
    time: seconds(results.reduce((sum, one) => sum + one.duration_ms, 0)),
  });
  const suite = [`  <testsuite${totals}>`, ...results.map(testCase), '  </testsuite>'];
  return ['<?xml version="1.0" encoding="UTF-8"?>', `<testsuites${totals}>`, ...suite, '</testsuites>', ''].join('\n');
}
