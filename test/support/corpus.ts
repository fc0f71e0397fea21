import fs from 'node:fs';
import path from 'node:path';

const corpus = process.env.WEB_DEBUG_CORPUS;

/** Real articles, each with the part that a reader would call the article. None without WEB_DEBUG_CORPUS. */
export const articles = (corpus ? fs.readdirSync(path.join(corpus, 'articles')) : []).map((name) => {
  const read = (file) => fs.readFileSync(path.join(corpus, 'articles', name, file), 'utf8');
  return { name, source: read('source.html'), expected: read('expected.html') };
});

export function tablePage(rows) {
  const row = (_, n) =>
    `<tr><td>${n + 1}</td><td>Customer ${n + 1}</td><td>user${n + 1}@example.com</td><td>$${((n * 37) % 900) + 10}.00</td><td><button>Edit</button></td></tr>`;
  const head = '<thead><tr><th>ID</th><th>Name</th><th>Email</th><th>Total</th><th>Action</th></tr></thead>';
  return `<title>Orders</title><h1>Orders</h1><table>${head}<tbody>${Array.from({ length: rows }, row).join('')}</tbody></table><footer><a href="#top">Back to top</a></footer>`;
}
