const click = (name = 'Go') => ['click', { selector: `text=${name}` }];
const fill = (selector, value) => ['fill', { selector, value }];
const out = (text) => ({ selector: '#out', text });

/**
 * Bugs in a React app and its API. `code` is the body of a component, and `api` that of a handler. In each,
 * `«wrong|right»` is the bug and its fix. `shows` is what a replay has to say of the bug.
 */
export const BUGS = {
  thrown: {
    code: `const order: any = {}; return <Button onClick={() => set(order.customer«.|?.»name ?? 'Guest')} />;`,
    steps: [click()],
    shows: /Still there: Uncaught TypeError.*at src\/cases\/thrown.tsx:/,
  },
  rejected: {
    code: `return <Button onClick={async () => set(JSON.parse(await Promise.resolve('«{|1»')))} />;`,
    steps: [click()],
    shows: /Still there: Uncaught \(in promise\) SyntaxError/,
  },
  'wrong-total': {
    code: `return <Button onClick={() => set('total $' + («'9'|9» + 0))} />;`,
    steps: [click()],
    expect: [out('total $9')],
    shows: /Expectation 1 fails.*it reads "total \$90"/,
    after: 'step 2: "total $9" (was "total $90")',
  },
  'dead-button': {
    code: `const save = () => set('Saved'); return <Button onClick={() => «save|save()»} />;`,
    steps: [click()],
    expect: [{ text: 'Saved' }],
    shows: /Expectation 1 fails/,
  },
  'lost-input': {
    code: `const [name, setName] = useState('');
      return <><input value={name} onChange={(event) => setName(event.target.value)} /><Button onClick={() => setName(«''|name.trim()»)} /></>;`,
    steps: [fill('input', 'Ann '), click()],
    expect: [{ selector: 'input', value: 'Ann' }],
    shows: /its value is ""/,
  },
  'wrong-rows': {
    code: `const [rows, setRows] = useState(['tea', 'jam', 'oats']);
      return <><ul>{rows.map((row) => <li key={row}>{row}</li>)}</ul><Button onClick={() => setRows(rows.filter((row) => row «===|!==» 'jam'))} /></>;`,
    steps: [click()],
    expect: [
      { selector: 'li', count: 2 },
      { selector: 'ul', text: 'jam', not: true },
    ],
    shows: /2 expectations fail[^]*1 match/,
  },
  'wrong-route': {
    code: `return <Button onClick={() => history.pushState(null, '', '/orders/«undefined|17»')} />;`,
    steps: [click()],
    expect: [{ url: '/orders/17' }],
    shows: /the URL is .*\/orders\/undefined/,
  },
  'server-throws': {
    code: `return <Button onClick={async () => set(await (await fetch('/api/server-throws')).text())} />;`,
    api: `const order: any = {}; return order.customer«.|?.»name ?? 'Guest';`,
    steps: [click()],
    shows: /Still there: failed request GET \/api\/server-throws 500/,
  },
  'server-silent': {
    code: `return <Button onClick={async () => set(await (await fetch('/api/server-silent')).text())} />;`,
    api: `try { JSON.parse('«{|1»'); } catch (error) { console.error('The mail was not sent:', error); } return 'Ordered';`,
    steps: [click()],
    shows: /Still there: server error The mail was not sent/,
  },
  'error-page': {
    code: `return text === 'down' ? <><h1>500</h1><p>Internal Error</p></> : <Button onClick={() => set('«down|up»')} />;`,
    steps: [click()],
    shows: /Still there: error page "500 Internal Error"/,
  },
  'request-loop': {
    code: `const [user, setUser] = useState<object>();
      useEffect(() => void (text && fetch('/api/echo').then((reply) => reply.text()).then(() => setUser({}))), [text«, user|»]);
      return <Button onClick={() => set('Open')} />;`,
    steps: [click()],
    requests: 30,
    shows: /Still there: request loop GET \/api\/echo/,
  },
  'double-submit': {
    code: `const send = () => fetch('/api/echo', { method: 'POST' }); return <div «onClick={send}|»><Button onClick={send} /></div>;`,
    steps: [click()],
    expect: [{ request: 'POST /api/echo', count: 1 }],
    shows: /it was sent 2 times/,
  },
  race: {
    code: `const latest = useRef('');
      const search = async (query: string) => {
        latest.current = query;
        const found = await (await fetch('/api/echo?q=' + query + (query === 'a' ? '&ms=900' : ''))).text();
        «|if (latest.current === query) »set('Results for ' + found);
      };
      return <><Button onClick={() => set('Search')} /><input onChange={(event) => search(event.target.value)} /></>;`,
    steps: [click(), ['keyboard_action', { action_type: 'type', text: 'ab', target_selector: 'input' }]],
    expect: [out('Results for ab')],
    shows: /it reads "Results for a"/,
  },
  layout: {
    code: `return <><Button onClick={() => set('Cart')} /><div style={{ overflow: 'clip' }}><p id="pay" style={{ marginLeft: «600|0», width: 80 }}>Pay now</p></div></>;`,
    before: [['emulate', { viewport: '390x700' }]],
    steps: [click(), ['emulate', { reset: true }], ['emulate', { viewport: '400x700' }]],
    expect: [{ selector: '#pay', visible: true }],
    shows: /it is there, but cannot be seen/,
  },
  covered: {
    code: `return <><Button onClick={() => set('Cart')} /><p style={{ position: 'relative' }}>
      <button onClick={() => set('Paid')}>Pay</button><span id="badge" style={{ position: 'absolute', inset: -9«|, pointerEvents: 'none'» }} /></p></>;`,
    steps: [click(), ['click', { selector: 'text=Pay' }, 'fails']],
    shows: /Still there: failed step: .*span#badge/,
  },
  dialog: {
    code: `const item: any = undefined; return <Button onClick={() => confirm('Delete it?') && set(item«.|?.»id ?? 'Deleted')} />;`,
    steps: [click(), ['handle_dialog', { action: 'accept' }]],
    shows: /Still there: Uncaught TypeError.*step 3/,
  },
  upload: {
    code: `const file = useRef<HTMLInputElement>(null);
      return <><input type="file" ref={file} /><Button onClick={async () => set((await file.current!.files![0].text()).trim().split('\\n').length«| - 1» + ' rows')} /></>;`,
    steps: [fill('input', 'rows.csv'), click()],
    expect: [out('2 rows')],
    shows: /it reads "3 rows"/,
  },
  popup: {
    code: `return opener
      ? <Button onClick={() => (opener.«parent.paid.now|paid»(), close())}>Pay</Button>
      : <Button onClick={() => (Object.assign(window, { paid: () => set('Paid') }), open(location.href, 'pay'))} />;`,
    steps: [click(), ['click', { selector: 'text=Pay' }, 'popup']],
    expect: [out('Paid')],
    shows: /Still there: Uncaught TypeError.*step 3[^]*Expectation 1 fails/,
  },
  drag: {
    code: `return <><Button onClick={() => set('Board')} />
      <p draggable onDragStart={(event) => event.dataTransfer.setData('text/plain', 'Card')}>Card</p>
      <p «|onDragOver={(event) => event.preventDefault()}» onDrop={(event) => set(event.dataTransfer.getData('text/plain') + ' is done')}>Done</p></>;`,
    steps: [click(), ['mouse_action', { action: 'drag', selector: '[draggable]', to: 'text=Done' }]],
    expect: [out('Card is done')],
    shows: /it reads "Board"/,
  },
  'error-handling': {
    code: `return <Button onClick={async () => set((await fetch('/api/echo?pay'))«|.ok» ? 'Paid' : 'Try again')} />;`,
    before: [['page_monitor', { command: 'mock', url: '/api/echo?pay', response: { status: 503 } }]],
    steps: [click()],
    expect: [out('Try again')],
    shows: /^Failed: 1 expectation fails\.\n.*it reads "Paid"/,
  },
};

const version = (text, isFixed) => text.replace(/«([^|]*)\|([^»]*)»/g, isFixed ? '$2' : '$1');

export const caseSource = ({ code }, isFixed) => `import { useEffect, useRef, useState } from 'react';
import { Button } from '../button';

function Case({ text, set }: { text: string; set: (text: string) => void }) {
  ${version(code, isFixed)}
}

export default function Page() {
  const [text, set] = useState('');
  return <><Case text={text} set={set} /><p id="out">{text}</p></>;
}
`;

export const apiSource = (isFixed) => `export const handlers: Record<string, (query: URLSearchParams) => unknown> = {
  echo: (query) => new Promise((done) => setTimeout(done, Number(query.get('ms')), query.get('q') ?? 'ok')),
${Object.entries(BUGS)
  .flatMap(([name, { api }]) => (api ? `  '${name}'() { ${version(api, isFixed)} },` : []))
  .join('\n')}
};
`;

export const buttonSource = ({ label = 'Go', run = 'onClick()' } = {}) =>
  `export const Button = ({ onClick, children = '${label}' }: any) => <button onClick={() => ${run}}>{children}</button>;\n`;

export const BUG_APP = {
  'rows.csv': 'name\nAnn\nBo\n',
  'src/button.tsx': buttonSource(),
  'src/api.ts': apiSource(false),
  'src/App.tsx': `import { lazy, Suspense } from 'react';

const cases = import.meta.glob<any>('./cases/*.tsx');
const Page = lazy(cases['./cases/' + (new URLSearchParams(location.search).get('case') ?? 'thrown') + '.tsx']);

export default () => <Suspense><Page /></Suspense>;
`,
  'vite.config.ts': `import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

const api = {
  name: 'api',
  configureServer(server) {
    server.middlewares.use('/api', async (request, response) => {
      const { pathname, searchParams } = new URL(request.url, 'http://app');
      const { handlers } = await server.ssrLoadModule('/src/api.ts');
      try {
        response.end(await handlers[pathname.slice(1)](searchParams));
      } catch (error) {
        console.error(error);
        response.writeHead(500).end('Sorry');
      }
    });
  },
};

export default defineConfig({ plugins: [react(), api] });
`,
  ...Object.fromEntries(
    Object.entries(BUGS).flatMap(([name, bug]) => [
      [`src/cases/${name}.tsx`, caseSource(bug, false)],
      [`src/fixed/${name}.tsx`, caseSource(bug, true)],
    ]),
  ),
};
