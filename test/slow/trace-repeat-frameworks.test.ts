import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { useApp } from '../support/frameworks';
import { shopFiles, startShopApi } from '../support/trace-shop';

const SAME = /in the background, with the same result\.$/;
const next = {
  ...shopFiles(['common', 'react'], 'app/'),
  'app/page.tsx': `export { default } from './App';\n`,
  'app/votes/actions.ts': `'use server';
import fs from 'node:fs';
export async function vote() {
  fs.appendFileSync('votes.txt', 'x');
  return { count: fs.readFileSync('votes.txt', 'utf8').length };
}
`,
  'app/votes/page.tsx': `'use client';
import { useState } from 'react';
import { vote } from './actions';
export default function Votes() {
  const [count, setCount] = useState(0);
  return <button id="vote" onClick={async () => setCount((await vote()).count * 10)}>Votes: {count}</button>;
}
`,
  'app/menu/page.tsx': `import Link from 'next/link';\nexport default () => <Link href="/votes">Vote here</Link>;\n`,
};

describe.each([
  ['vite-react', shopFiles(['common', 'react'], 'src/'), 'src/'],
  ['next', next, 'app/'],
])('%s', { timeout: 180_000 }, (kind, files, folder) => {
  const app = useApp(kind, files);
  const why = (selector) => app.text('trace', { action: 'why', selector });

  test.runIf(kind === 'next')('a server action is answered from its record, after a link within the app', async () => {
    await app.open('/votes');
    await app.open('/menu');
    await app.text('click', { selector: 'text=Vote here' });
    await app.text('click', { selector: '#vote' });
    await app.text('wait_for', { text: 'Votes: 10' });
    expect(await why('#vote')).toMatch(SAME);
    expect(fs.readFileSync(path.join(app.root, 'votes.txt'), 'utf8')).toBe('x');
  });

  test('answers without a recording, then records the same page across a hot update', async ({ onTestFinished }) => {
    const api = await startShopApi();
    onTestFinished(() => api.close());
    await app.open(`/?api=${api.url('')}`);
    await app.text('click', { selector: 'text=Add Keyboard', timeout: 60_000 });
    await app.text('click', { selector: 'text=Check out' });
    const total = await why('#total');
    expect(total).toMatch(/A string is added to a number[^]*handling in the response of #\d+ GET/);
    expect(total).toMatch(SAME);
    expect(await app.text('trace', { action: 'calls' })).toMatch(/agreed: false.*which ended the call/);

    expect(await app.text('trace', { action: 'start' })).toMatch(/2 steps repeated.*its state is restored/);
    app.edit(`${folder}App.tsx`, files[`${folder}App.tsx`].replace('Total: ', 'Sum: '));
    await app.text('wait_for', { text: 'Sum: $93' });
    const answer = await app.data('trace', { action: 'why', selector: '#total' });
    expect([answer.repeated, answer.written_at.code]).toEqual([undefined, expect.stringContaining('Sum: ')]);
  });
});
