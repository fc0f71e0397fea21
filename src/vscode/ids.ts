// Names that the manifest and the code must agree on. The manifest's generator imports this, so it uses no editor API.

export const TOOL_PREFIX = 'webdebug_';
export const MCP_PROVIDER = 'webDebug.mcp';
export const BROWSER_VIEW = 'webDebug.browser';
export const SERVERS_VIEW = 'webDebug.servers';
export const WHY_VIEW = 'webDebug.whyChain';
/** Why? has been asked in this window, so its view is offered. */
export const WHY_CONTEXT = 'webDebug.askedWhy';
export const CONNECTED_CONTEXT = 'webDebug.connected';

export const CHANNELS = ['auto', 'tools', 'mcp'] as const;
export type Channel = (typeof CHANNELS)[number];

export interface CommandInfo {
  title: string;
  icon?: string;
  /** It needs an argument from a menu or a link, so the palette does not offer it. */
  internal?: boolean;
}

export const COMMANDS = {
  openUrl: { title: 'Open URL…', icon: 'globe' },
  launchBrowser: { title: 'Launch Browser', icon: 'play' },
  attachBrowser: { title: 'Attach to Browser…', icon: 'plug' },
  installCompanion: { title: 'Install Companion Extension…', icon: 'extensions' },
  closeBrowser: { title: 'Close Browser', icon: 'debug-stop' },
  attachServer: { title: 'Attach to Server', icon: 'plug' },
  detachServer: { title: 'Detach from Server', icon: 'debug-disconnect' },
  showConsole: { title: 'Show Console', icon: 'debug-console' },
  showNetwork: { title: 'Show Network', icon: 'arrow-swap' },
  showLiveView: { title: 'Show Live View', icon: 'eye' },
  showScreenshots: { title: 'Show Screenshots', icon: 'file-media' },
  showActivity: { title: 'Show Activity', icon: 'history' },
  showPanels: { title: 'Show All Panels', icon: 'layout' },
  showLog: { title: 'Show Log', icon: 'output' },
  takeScreenshot: { title: 'Take Screenshot', icon: 'device-camera' },
  pickElement: { title: 'Pick Element', icon: 'inspect' },
  why: { title: 'Why? Pick an Element', icon: 'question' },
  whyLine: { title: "Why? Trace This Line's Values" },
  startRecording: { title: 'Start Recording Values', icon: 'record' },
  stopRecording: { title: 'Stop Recording Values', icon: 'debug-stop' },
  export: { title: 'Export…', icon: 'export' },
  saveFlow: { title: 'Save as Flow…', icon: 'save' },
  debugInEditor: { title: 'Debug in Editor', icon: 'debug-alt' },
  resumePage: { title: 'Resume Page', icon: 'debug-continue' },
  copyMcpConfiguration: { title: 'Copy MCP Configuration', icon: 'copy' },
  addToAgent: { title: 'Add to Another Agent…', icon: 'hubot' },
  checkHealth: { title: 'Check Health', icon: 'pulse' },
  selectTab: { title: 'Switch to Tab', internal: true },
  closeTab: { title: 'Close Tab', icon: 'close', internal: true },
  removeMock: { title: 'Remove Mock', icon: 'trash', internal: true },
  whyPicked: { title: 'Why?', internal: true },
  askCopilot: { title: 'Ask Copilot', internal: true },
} satisfies Record<string, CommandInfo>;

export type CommandName = keyof typeof COMMANDS;

export const commandId = (name: CommandName) => `webDebug.${name}`;
export const viewType = (panel: string) => `webDebug.${panel}`;

/** The toolsets that the workspace lists and the user has turned off, joined by commas. */
export const VETOED_CONTEXT = 'webDebug.vetoedToolsets';
