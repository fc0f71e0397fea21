import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { startService } from '../../scripts/setup/processes';
import { ensurePython } from '../../scripts/setup/python';
import { useEngine } from '../support/engine';
import { CLI } from '../support/mcp';

const FILES = {
  'db.py': `def supplier(product):
    return product["supplier"]["name"]
`,
  'app.py': `import logging, socketserver, threading
from wsgiref.simple_server import WSGIServer, make_server
import db

PAGE = b"""<link rel=icon href=data:,><script>const post = (name) => fetch('/api/' + name, { method: 'POST' })</script>
<button id=order onclick="post('orders')">Order</button><button id=stock onclick="post('stock')">Stock</button>
<button id=both onclick="post('logged'); post('waits')">Both</button><button id=late onclick="post('late')">Late</button>"""
logged = threading.Event()

def app(environ, respond):
    route, status = environ["PATH_INFO"], "200 OK"
    if route == "/api/orders":
        db.supplier({"id": 3})
    if route == "/api/stock":
        print("stock is 4")
    if route == "/api/waits":
        logged.wait(10)
    if route in ("/api/logged", "/api/waits", "/api/late"):
        status = "500 Internal Server Error"
    if route == "/api/logged":
        try:
            db.supplier({})
        except KeyError:
            logging.exception("Exception on %s [POST]", route)
        logged.set()
    respond(status, [("Content-Type", "text/html"), ("Content-Length", str(len(PAGE)))])
    yield PAGE
    if route == "/api/late":
        db.supplier(None)

class Server(socketserver.ThreadingMixIn, WSGIServer):
    pass

server = make_server("127.0.0.1", 0, app, Server)
print(f"Serving on http://127.0.0.1:{server.server_port}/")
server.serve_forever()
`,
};

const web = useEngine();
let [server, url] = [];

beforeAll(async () => {
  for (const [name, text] of Object.entries(FILES)) fs.writeFileSync(path.join(web.workspace, name), text);
  const command = [process.execPath, CLI, 'run', '--', await ensurePython(), 'app.py'];
  server = startService(command, { ...process.env, WEB_DEBUG_HOME: web.runtime.home }, web.workspace);
  url = await server.printed(/Serving on (\S+)\s/);
});
afterAll(() => server.stop());
beforeEach(() => web.text('navigate', { url }));

const click = async (selector) => (await web.text('click', { selector })).replace(/ #\d+/g, '');

test("one click names a Python server's line, and says that only time ties it to the request", async () => {
  const report = await click('#order');
  expect(report).toContain('Failed request POST /api/orders 500');
  expect(report).toContain(
    [
      "  Server error (going by its time): KeyError: 'supplier'",
      '    at db.py:2  return product["supplier"]["name"]',
      '    from app.py:13',
    ].join('\n'),
  );
  expect(report).not.toMatch(/server attach|HTTP\/1/);
});

test('a trace that is printed after the response is in the same report', async () => {
  expect(await click('#late')).toMatch(/TypeError: 'NoneType' object is not subscriptable\n +at db\.py:2 /);
});

test('of two requests that fail together, the trace goes to the one that it names', async () => {
  const { effects } = await web.data('click', { selector: '#both' });
  const named = effects.failed_requests.find((request) => request.url.endsWith('/api/logged'));
  const errors = effects.server.filter(({ level }) => level === 'error');
  expect(errors).toEqual([expect.objectContaining({ request_id: named.id, location: 'db.py:2' })]);
  expect(errors[0].by_time).toBeUndefined();
});

test('a request that succeeds shows what it printed, and none of the earlier errors', async () => {
  const report = await click('#stock');
  expect(report).toContain('stock is 4');
  expect(report).not.toContain('Error');
});

test('what a request printed is shown even if the request before it has only just ended', async () => {
  for (let round = 0; round < 5; round++) expect(await click('#stock')).toMatch(/stock is 4/);
});
