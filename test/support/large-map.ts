/** A bundle whose `fail()` throws at src/last.js:2:3, with a source map of about this size. */
export function largeBundle(megabytes, { mappingsShare = 0.5 } = {}) {
  const bytes = megabytes * 1024 * 1024;
  const module = `// Prices in €\n${'export const value = compute("text", 1);\n'.repeat(2500)}`;
  const modules = Math.max(1, Math.round((bytes * (1 - mappingsShare)) / JSON.stringify(module).length));
  const map = {
    version: 3,
    sources: ['src/last.js', ...Array.from({ length: modules }, (_, at) => `src/module-${at}.js`)],
    sourcesContent: ['function fail() {\n  throw new Error("Broken");\n}', ...Array(modules).fill(module)],
    names: [],
    mappings: `ACAA${',CAAA'.repeat(Math.round((bytes * mappingsShare) / 5))};ADCE`,
  };
  return {
    script: `let count = 0;\nfunction fail() { throw new Error('Broken ' + ++count) }\n//# sourceMappingURL=bundle.js.map`,
    map: Buffer.from(JSON.stringify(map)),
  };
}
