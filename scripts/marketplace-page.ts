import { readFileSync } from 'node:fs';
import path from 'node:path';
import MarkdownIt from 'markdown-it';

const FOR_CHECKOUT = /<!-- checkout -->[^]*?<!-- \/checkout -->\n*/g;
/** A code span, which stays as it is, or a link or picture. */
const LINK = /`[^`]*`|(!?)\[((?:`[^`]*`|[^\]])*)\]\(([^)\s]+)\)/g;

const slug = (heading: string) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-');
const anchor = (file: string, fragment?: string) =>
  [file.replace(/\.md$/, '').replace(/\W/g, '-').toLowerCase(), fragment].filter(Boolean).join('--');

/** The README without the parts that are about building from source. */
export const forUsers = (readme: string) => readme.replace(FOR_CHECKOUT, '');

/**
 * The README as a page that needs no other file. An extension's page follows only links to the web and to itself, so the
 * pages that it links to are appended. VS Code shows only pictures from the web there, not even `data:` ones, so they go.
 */
export function selfContainedPage(root: string): string {
  const files = new Set(['README.md']);

  const relink = (file: string, text: string) =>
    text.replace(LINK, (whole, picture: string, label: string, target: string | undefined) => {
      if (!target || URL.canParse(target)) return whole;
      const [name, fragment] = target.split('#');
      const linked = name ? path.posix.join(path.posix.dirname(file), name) : file;
      if (picture) return '';
      if (!/^(README|CHANGELOG|docs\/.*)\.md$/.test(linked)) return label;
      files.add(linked);
      return `[${label}](#${anchor(linked, fragment)})`;
    });

  const convert = (file: string) => {
    const source = forUsers(readFileSync(path.join(root, file), 'utf8')).split(/\r?\n/);
    const tokens = new MarkdownIt().parse(source.join('\n'), {});
    const mark = (id: string) => `<a id="${id}" name="${id}"></a>\n\n`;
    const isCode = (at: number) =>
      tokens.some(({ type, map }) => type === 'fence' && map && map[0] <= at && at < map[1]);
    const headings = new Set(tokens.flatMap(({ type, map }) => (type === 'heading_open' && map ? map[0] : [])));
    // A link's label may wrap, so runs of prose are converted whole.
    const runs: { code: boolean; lines: string[] }[] = [];
    source.forEach((line, at) => {
      if (runs.at(-1)?.code !== isCode(at)) runs.push({ code: isCode(at), lines: [] });
      runs.at(-1)?.lines.push(headings.has(at) ? mark(anchor(file, slug(line.replace(/^#+ /, '')))) + line : line);
    });
    return (
      mark(anchor(file)) +
      runs.map(({ code, lines }) => (code ? lines.join('\n') : relink(file, lines.join('\n')))).join('\n')
    );
  };

  // A set's iterator also visits what is added on the way.
  const pages = [];
  for (const file of files) pages.push(convert(file));
  return pages.join('\n---\n\n');
}
