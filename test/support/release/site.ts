import { transformSync } from 'esbuild';
import { WebSocketServer } from 'ws';
import { startSite } from '../site';

const APP = `function total(count) {
  const price = 3;
  return double(price * count);
}
function double(n) {
  const twice = n * 2;
  return twice;
}
function fail() {
  console.error('Could not order', { id: 7 });
  fetch('/api/fail', { method: 'POST', body: '{"id":7}' });
  fetch('/api/broken').catch(() => {});
  null.order;
}
function work() {
  for (const end = performance.now() + 300; performance.now() < end; );
  (window.kept ??= []).push(Array.from({ length: 20000 }, (_, n) => ({ n })));
  out.textContent = 'Worked ' + kept.length;
}
document.querySelector('#fail').addEventListener('click', fail);
console.log('Ready', { items: [1] });
`;

const PAGE = `<!doctype html><title>Shop</title><meta name=description content="A shop"><link rel=stylesheet href=/app.css>
<main><h1>Shop</h1><p id=out>Waiting</p><img src=/missing.png width=9 height=9>
<form onsubmit="out.textContent = 'Sent'; return false"><input id=name aria-label=Name><input id=gift type=checkbox aria-label=Gift>
<select aria-label=Size><option>S<option>M</select><input id=file type=file></form>
<button id=fail>Order</button><button id=sum onclick="out.textContent = total(2)">Sum</button><button id=work onclick="work()">Work</button>
<button id=ask onclick="out.textContent = prompt('Name?', 'Ann')">Ask</button><button id=off disabled>Off</button>
<button id=style onclick="this.classList.toggle('on')">Style</button><button id=hang onclick="fetch('/api/hang')">Hang</button>
<button id=timer onclick="setTimeout(() => {}, 4000)">Timer</button><button id=close onclick="window.close()">Close</button>
<a id=download href=/receipt.txt download>Receipt</a> <a id=popup href=/ target=_blank>Again</a>
<a id=empty href=/empty>Empty</a> <a id=hash href=#end>End</a> <a id=next href=/gone>Next</a>
<ul><li>Tea <b>3</b> <button>Buy</button><li>Jam <b>5</b> <button>Buy</button></ul>
<div style="position:relative"><button id=under>Under</button><div style="position:absolute;inset:0"></div></div>
<iframe src=/frame height=50></iframe><div style="height:2000px"></div></main><script src=/app.js></script>`;

const reply =
  (status, headers, body = '') =>
  (_request, response) =>
    response.writeHead(status, headers).end(body);

/** A page on which each optional field of a result can be made to appear. */
export async function startShop() {
  const json = { 'content-type': 'application/json' };
  const site = await startSite({
    '/': PAGE,
    '/slow': `${PAGE}<script>work(); new PerformanceObserver(() => (out.style.height = '200px')).observe({ type: 'paint', buffered: true })</script>`,
    '/empty': reply(204, {}),
    '/frame': '<button id=inner>Inside</button><script>console.warn("In a frame")</script>',
    '/app.js': transformSync(APP, { sourcefile: 'src/app.js', sourcemap: 'inline' }).code,
    '/app.css': 'button { color: red } #fail { color: blue } main { font-size: 14px } .unused { top: 0 }',
    '/throws': '<title>Broken</title><script>fetch("/api/fail"); missing()</script>',
    '/gone': reply(404, { 'content-type': 'text/html' }, '<title>Gone</title>Gone'),
    '/moved': reply(302, { location: '/api/items' }),
    '/receipt.txt': reply(200, { 'content-disposition': 'attachment' }, 'Paid'),
    '/api/items': reply(200, json, '{"items":[1]}'),
    '/api/bytes': reply(200, { 'content-type': 'application/octet-stream' }, Buffer.from([0, 255, 254])),
    '/api/events': reply(200, { 'content-type': 'text/event-stream' }, 'event: price\ndata: 3\n\n'),
    '/api/fail': reply(500, json, '{"error":"locked"}'),
    '/api/broken': (request) => request.socket.destroy(),
    '/api/hang': () => {},
  });
  new WebSocketServer({ server: site.server }).on('connection', (socket) => {
    socket.send('hello');
    socket.send(Buffer.from([0, 255]));
    socket.close();
  });
  return { ...site, source: APP };
}
