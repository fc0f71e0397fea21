const BLOCKS = 'p, div, li, tr, br, pre, section, article, header, footer, title, dt, dd, h1, h2, h3, h4, h5, h6';

/** What an HTML page says, such as a framework's error page. A parsed document runs no script and loads nothing. */
export function pageText(html: string): string {
  // The panel's content security policy would report each of these.
  const plain = html
    .replace(/<(\/?)style\b/gi, '<$1script')
    .replace(/<base\b/gi, '<br')
    .replace(/(<[^<>]*?\s)style(?=\s*=)/gi, '$1title');
  const { documentElement: root } = new DOMParser().parseFromString(plain, 'text/html');
  for (const element of root.querySelectorAll('script, template, svg')) element.remove();
  for (const element of root.querySelectorAll(BLOCKS)) element.after('\n');
  for (const cell of root.querySelectorAll('td, th')) cell.after(' ');
  const lines = root.textContent.split('\n').map((line) => line.trim());
  return lines.filter(Boolean).join('\n');
}
