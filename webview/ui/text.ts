let translations: Record<string, string> = {};

export function setTranslations(strings: Record<string, string>): void {
  translations = strings;
}

/** The editor's `l10n.t`, with the same bundle. */
export function t(english: string, ...values: (string | number)[]): string {
  return (translations[english] ?? english).replace(/\{(\d)\}/g, (_all, index: string) =>
    String(values[Number(index)]),
  );
}

export const countText = (count: number) => count.toLocaleString('en');

export function sizeText(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function durationText(ms: number): string {
  if (ms >= 60_000) return `${(ms / 60_000).toFixed(1)} min`;
  return ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${ms < 10 ? Math.round(ms * 10) / 10 : Math.round(ms)} ms`;
}

export function clockText(time: number, withMilliseconds = false): string {
  const date = new Date(time);
  return (
    date.toTimeString().slice(0, 8) + (withMilliseconds ? `.${String(date.getMilliseconds()).padStart(3, '0')}` : '')
  );
}

/** The last part of an address or path, with its query. */
export function nameOf(url: string): string {
  if (/^(data|blob):/.test(url)) return url.slice(0, 60);
  const [, path = '', query = ''] = /^([^?#]*)(\?[^#]*)?/.exec(url) ?? [];
  return (path.split('/').findLast(Boolean) ?? path) + query;
}

export const classes = (...names: (string | false | undefined)[]) => names.filter(Boolean).join(' ');
