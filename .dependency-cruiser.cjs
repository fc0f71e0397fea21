// Within src, a folder imports only from those before it.
const layers =
  'base protocol cdp browser network sources monitors server page actions devtools trace tools flows recipes runtime panels mcp cli vscode'.split(
    ' ',
  );
const inBrowser = ['src/injected', 'src/companion', 'webview'];

// The one exception: a tab names the type of the state that the runtime builds for it.
const TAB = '^src/browser/tab\\.ts$';

const forbid = (name, from, to) => ({ name, severity: 'error', from, to });
const onlyImporter = (folder, module) =>
  forbid(
    `only-${folder}-imports-it`,
    { pathNot: `^src/${folder}/` },
    { path: `(^|node_modules/(@types/)?)${module}(/|$)` },
  );

module.exports = {
  forbidden: [
    ...layers.map((layer, index) =>
      forbid(
        `layer-${layer}`,
        { path: `^src/${layer}/`, pathNot: TAB },
        { path: '^(src|webview)/', pathNot: `^src/(${layers.slice(0, index + 1).join('|')})/` },
      ),
    ),
    forbid(
      'layer-browser-tab',
      { path: TAB },
      { path: '^(src|webview)/', pathNot: '^src/((base|protocol|cdp|browser)/|runtime/tab-state\\.ts$)' },
    ),
    ...inBrowser.map((folder) =>
      forbid(
        `${folder}-imports-only-protocol`,
        { path: `^${folder}/` },
        { path: '^(src|webview)/', pathNot: `^(src/protocol|${folder})/` },
      ),
    ),
    onlyImporter('vscode', 'vscode'),
    onlyImporter('mcp', '@modelcontextprotocol'),
    onlyImporter('cdp', 'chrome-remote-interface'),
    forbid('no-cycles', {}, { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } }),
    // In the hosts, type-only imports count too: a part is given what it needs, and never names what builds it.
    forbid('no-type-cycles', { path: '^(src/(vscode|panels|mcp|cli|companion|recipes)|webview)/' }, { circular: true }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default', 'types'],
    },
  },
};
