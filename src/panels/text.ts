let translations: Record<string, string> = {};

/** A process has one language: the editor's, or English. */
export function setTranslations(strings: Record<string, string>): void {
  translations = strings;
}

export const allTranslations = () => translations;

/** The editor's `l10n.t`, with the same bundle. */
export function t(english: string, ...values: (string | number)[]): string {
  return (translations[english] ?? english).replace(/\{(\d)\}/g, (_all, index: string) =>
    String(values[Number(index)]),
  );
}
