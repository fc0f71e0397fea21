import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Secrets } from '../../src/base/secrets';

const fresh = () => new Secrets(() => false);
const seeded = { seed: 7, numRuns: 300 };

test.each([
  ['/cb?access_token=abc123&next=1#id_token=dEf-456', '/cb?access_token=[masked]&next=1#id_token=[masked]'],
  ['password=open+sesame&user%5Bpassword%5D=x', 'password=[masked]&user%5Bpassword%5D=[masked]'],
  ['/maps?key=AIzaSyA1b2C3d4E5f6G7h8&code=US', '/maps?key=[masked]&code=US'],
  ['https://ada:hunter@example.com/', 'https://ada:[masked]@example.com/'],
  ['{"apiKey": "a1\\"b2c3", "newPassword":"two words"}', '{"apiKey": "[masked]", "newPassword":"[masked]"}'],
  ['{"body":"{\\"token\\":\\"abc123\\"}"}', '{"body":"{\\"token\\":\\"[masked]\\"}"}'],
  ['{"refresh_token":"cu7-0ff-he', '{"refresh_token":"[masked]'],
  ['{"passcode":482913}', '{"passcode":"[masked]"}'],
  [
    '{user: "ada", password: "plain"} Map(1) {"token" => "t0k3n5"}',
    '{user: "ada", password: "[masked]"} Map(1) {"token" => "[masked]"}',
  ],
  ['got token: a1b2c3d4e5', 'got token: [masked]'],
  ['Authorization: Bearer abc.def.ghi', 'Authorization: Bearer [masked]'],
  ['Authorization: Basic YWRhOmh1bnRlcg==', 'Authorization: Basic [masked]'],
  ['Cookie: a=1; b=2\nHost: x', 'Cookie: [masked]\nHost: x'],
  ['saw eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln here', 'saw [masked] here'],
  ['name="password"\r\n\r\nopen sesame\r\n--x', 'name="password"\r\n\r\n[masked]\r\n--x'],
  ['<meta name="csrf-token" content="a1b2c3d4">', '<meta name="csrf-token" content="[masked]">'],
])('masks %j', (text, masked) => {
  expect(fresh().maskText(text)).toBe(masked);
  expect(fresh().maskText(masked)).toBe(masked);
});

test.each([
  'textbox "Password:" [e3] required\nlink "Forgot your password?" [e4]',
  'textbox "API token": "" [e5]',
  'Password: at least 8 characters. The secret: "practice", she said.',
  'Use Bearer authentication or Basic information, and a token 12345678.',
  '{"errors":{"password":"is too short","token":"expired"},"tokens":"3","bypass":"yes"}',
  'Unexpected token < in JSON. Cookie: chocolate chip. Signature: Ada Lovelace',
  'const token = await getToken(); a&&token==null; <Form password={password} />',
  'fetch(`/api?token=${token}`, { credentials: "include" })',
  'at verify src/auth/token.ts:12:3',
])('leaves %j alone', (text) => {
  expect(fresh().maskText(text)).toBe(text);
});

test.each([
  ['token', 'identifier', false],
  ['token', 'StringLiteral', false],
  ['token', 'NUMBER_LITERAL', false],
  ['token', 'keyword', false],
  ['token', 'page10', false],
  ['pass', 'first', false],
  ['nextPageToken', 'page2', false],
  ['nextPageToken', 'CAoQAA7x9Kq2', false],
  ['secret', 'treasure', false],
  ['signature', 'add(a,b)', false],
  ['cookie', 'chocolate', false],
  ['authorization', 'pending', false],
  ['PWD', '/home/ada', false],
  ['pass', 'hunter2', true],
  ['password', 'first', true],
  ['db_pwd', 'x', true],
  ['X-Api-Key', 'abc', true],
  ['token', 'abc123', true],
  ['token', '482913', true],
  ['token', 'my-secret-value', true],
  ['token', 'sk_live_abcdef', true],
  ['token', 'kqzxwvbnmrt', true],
  ['token', 'abcdefghijklmnopqrstuvwxyz', true],
  ['access_token', 'correct-horse', true],
  ['client_secret', 'p@ss!word', true],
])('%s: %j is masked: %s, in data, JSON, a logged object and a query', (name, value, masked) => {
  const shown = masked ? '[masked]' : value;
  expect(fresh().mask({ [name]: value })).toEqual({ [name]: shown });
  for (const form of [
    (text) => `{"${name}":"${text}"}`,
    (text) => `{${name}: '${text}'}`,
    (text) => `/?${name}=${text}`,
  ])
    expect(fresh().maskText(form(value))).toBe(form(shown));
});

test('a line of code keeps everything but a literal secret', () => {
  const mask = (code) => fresh().mask({ code }).code;
  for (const code of [
    "t({ password: 'Password', token: 'TOKEN' })",
    'token=e.token2value,n=1',
    "url + '&token=' + token",
  ]) {
    expect(mask(code)).toBe(code);
  }
  expect(mask("init({ apiKey: 'sk_live_51Habc' })")).toBe("init({ apiKey: '[masked]' })");
});

test("the project's own code is not mangled", () => {
  const files = fs.readdirSync('src', { recursive: true }).filter((file) => file.endsWith('.ts'));
  const lines = files.flatMap((file) => fs.readFileSync(path.join('src', file), 'utf8').split('\n'));
  const secrets = fresh();
  expect(lines.filter((code) => secrets.maskText(code, true) !== code && !/Bearer|:\/\/.*@/.test(code))).toEqual([]);
});

test('headers keep what explains them', () => {
  const headers = {
    authorization: 'Bearer a',
    cookie: 'a=1; b=2=3',
    'set-cookie': 'a=1; SameSite=Lax\nb=2',
    'x-csrf-token': 'abc',
    'access-control-allow-credentials': 'true',
  };
  expect(fresh().mask({ headers }).headers).toEqual({
    authorization: 'Bearer [masked]',
    cookie: 'a=[masked]; b=[masked]',
    'set-cookie': 'a=[masked]; SameSite=Lax\nb=[masked]',
    'x-csrf-token': '[masked]',
    'access-control-allow-credentials': 'true',
  });
});

test('a typed password is masked in every form, and outlasts any number of tokens', () => {
  const secrets = fresh();
  secrets.remember('a "b" & c');
  secrets.remember('password');
  for (let index = 0; index < 1000; index++) secrets.notice(`token${index}value`);
  expect(secrets.maskText('a "b" & c, a \\"b\\" & c, a%20%22b%22%20%26%20c, password, token999value')).toBe(
    '[masked], [masked], [masked], password, [masked]',
  );
  expect(new Secrets(() => true).mask({ password: 'shown' })).toEqual({ password: 'shown' });
});

test('JSON stays valid, and loses exactly its secret', () => {
  const secret = fc.string({ unit: 'grapheme', maxLength: 20 }).map((text) => `Zq${text.replaceAll(' ', '_')}`);
  const other = fc.dictionary(fc.constantFrom('name', 'note', 'items'), fc.jsonValue({ maxDepth: 2 }));
  fc.assert(
    fc.property(secret, other, fc.constantFrom(0, 2), (password, rest, indent) => {
      const text = JSON.stringify({ rest, password, last: 1 }, null, indent);
      expect(JSON.parse(fresh().maskText(text))).toEqual({ ...JSON.parse(text), password: '[masked]' });
    }),
    seeded,
  );
});

// In quadratic time, each of these would take minutes.
test.each([
  'token',
  'token=',
  '&token=(',
  '{token:"',
  'token: \\"',
  'eyJ',
  'eyJaaaaaaaa.',
  'Bearer ',
  '://a:',
  'cookie: ',
  '?key=a',
  "token='\n",
])('two megabytes of %j are masked', (unit) => {
  expect(fresh().maskText(`${unit.repeat(2e6 / unit.length)}\n@ ?secret=x1y2z3`)).toMatch(/secret=\[masked\]$/);
});

test("an upload's text fields are masked and its file is not changed", () => {
  const form = (password, file) =>
    Buffer.concat([
      Buffer.from(`--x\r\nContent-Disposition: form-data; name="password"\r\n\r\n${password}\r\n--x\r\n\r\n`),
      file,
    ]).toString('base64');
  fc.assert(
    fc.property(fc.uint8Array(), (file) => {
      expect(fresh().mask({ base64: true, text: form('open sésame', file) }).text).toBe(form('[masked]', file));
    }),
    seeded,
  );
});
