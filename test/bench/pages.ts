import { articles, tablePage } from '../support/corpus';

export const FIELDS = ['name', 'email', 'city', 'zip', 'phone'];
export const TABLE_ROWS = 2000;
export const MESSAGES = 1000;
export const REQUESTS = 200;

const field = (name) => `<p><label>${name} <input id="${name}" name="${name}"></label></p>`;

export const ROUTES = {
  '/form': `<!doctype html><title>Form</title><h1>Sign up</h1><form onsubmit="return false">${FIELDS.map(field).join('')}
    <button id="add" type="button" onclick="count.textContent = 'Clicks: ' + ++window.clicks">Add</button></form>
    <p id="count">Clicks: 0</p><script>window.clicks = 0</script>`,
  '/table': `<!doctype html>${tablePage(TABLE_ROWS)}`,
  '/article': articles.find(({ name }) => name === 'wikipedia-2')?.source,
  '/messages': `<!doctype html><p>Messages</p><script>for (let n = 1; n <= ${MESSAGES}; n++) console.log('message number ' + n); window.ready = true</script>`,
  '/requests': `<!doctype html><p>Requests</p><script>(async () => {
    for (let n = 1; n <= ${REQUESTS}; n++) await (await fetch('/item?n=' + n)).text();
    window.ready = true })()</script>`,
  '/item': '{"ok":true}',
};
