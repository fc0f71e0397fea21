import chinese from '../../l10n/bundle.l10n.zh-cn.json';

/** The manifest's text. Translations are looked up by the English, in the same bundle as the code's. */
export class ManifestStrings {
  readonly english: Record<string, string> = {};

  add(key: string, text: string): string {
    this.english[key] = text;
    return `%${key}%`;
  }

  chinese(): Record<string, string> {
    const bundle: Record<string, string> = chinese;
    return Object.fromEntries(Object.entries(this.english).map(([key, text]) => [key, bundle[text] ?? text]));
  }
}
