import { PANELS } from '../../src/protocol/panels';
import type { Tool } from '../../src/tools/definition';
import { listingOf } from '../../src/tools/schema';
import {
  BROWSER_VIEW,
  COMMANDS,
  CONNECTED_CONTEXT,
  VETOED_CONTEXT,
  MCP_PROVIDER,
  SERVERS_VIEW,
  WHY_CONTEXT,
  WHY_VIEW,
  TOOL_PREFIX,
  commandId,
  viewType,
  type CommandInfo,
  type CommandName,
} from '../../src/vscode/ids';
import { chatContributions } from './agent';
import { configuration } from './settings';
import type { ManifestStrings } from './strings';
import { walkthrough } from './walkthrough';

const commands = Object.entries(COMMANDS) as [CommandName, CommandInfo][];

function languageModelTool(tool: Tool) {
  const { description, inputSchema } = listingOf(tool);
  const channel = tool.toolset === 'core' ? "!= 'mcp'" : "== 'tools'";
  return {
    name: TOOL_PREFIX + tool.name,
    toolReferenceName: TOOL_PREFIX + tool.name,
    displayName: tool.title,
    modelDescription: description,
    canBeReferencedInPrompt: true,
    icon: '$(globe)',
    tags: ['web-debug', tool.toolset],
    when: `config.webDebug.chat.channel ${channel} && config.webDebug.toolsets =~ /${tool.toolset}/ && !(${VETOED_CONTEXT} =~ /${tool.toolset}/)`,
    inputSchema,
  };
}

function menus() {
  const inView = `view == ${BROWSER_VIEW}`;
  const inServers = `view == ${SERVERS_VIEW}`;
  const title = (name: CommandName, group: string, when?: string) => ({
    command: commandId(name),
    group,
    when: when ? `${inView} && ${when}` : inView,
  });
  const item = (name: CommandName, kind: string, view = inView) => ({
    command: commandId(name),
    group: 'inline',
    when: `${view} && viewItem == ${kind}`,
  });
  const more: CommandName[] = [
    'takeScreenshot',
    'pickElement',
    'why',
    'startRecording',
    'debugInEditor',
    'export',
    'saveFlow',
  ];
  const setUp: CommandName[] = ['installCompanion', 'addToAgent', 'copyMcpConfiguration', 'checkHealth', 'showLog'];
  return {
    commandPalette: commands
      .filter(([, info]) => info.internal)
      .map(([name]) => ({ command: commandId(name), when: 'false' })),
    'view/title': [
      title('openUrl', 'navigation@1'),
      title('showPanels', 'navigation@2'),
      title('closeBrowser', 'navigation@3', CONNECTED_CONTEXT),
      ...more.map((name, index) => title(name, `1_page@${index}`, CONNECTED_CONTEXT)),
      ...setUp.map((name, index) => title(name, `2_setup@${index}`)),
      { ...title('attachServer', 'navigation@1'), when: inServers },
      ...(['why', 'startRecording'] as const).map((name, index) => ({
        ...title(name, `navigation@${index}`),
        when: `view == ${WHY_VIEW}`,
      })),
    ],
    'editor/context': [
      {
        command: commandId('whyLine'),
        group: 'debug@9',
        when: `${CONNECTED_CONTEXT} && resourceExtname =~ /\\.([cm]?[jt]sx?|vue|svelte|html)$/`,
      },
    ],
    'view/item/context': [
      item('closeTab', 'tab'),
      item('removeMock', 'mock'),
      item('attachServer', 'detachedServer', inServers),
      item('detachServer', 'attachedServer', inServers),
    ],
  };
}

/** The fields of package.json that are generated. */
export function manifestFields(tools: readonly Tool[], strings: ManifestStrings) {
  const say = strings.add.bind(strings);
  return {
    icon: 'media/icon.png',
    l10n: './l10n',
    // The browser runs where the dev server and the sources are.
    extensionKind: ['workspace'],
    capabilities: {
      untrustedWorkspaces: {
        supported: false,
        description: say('trust', "Web Debug runs the workspace's pages in a browser and lets agents control it."),
      },
      virtualWorkspaces: {
        supported: false,
        description: say('virtual', 'Web Debug reads source files and source maps from disk.'),
      },
    },
    activationEvents: ['onStartupFinished', ...PANELS.map((panel) => `onWebviewPanel:${viewType(panel)}`)],
    contributes: {
      commands: commands.map(([name, { title, icon }]) => ({
        command: commandId(name),
        title: say(`command.${name}`, title),
        category: 'Web Debug',
        icon: icon && `$(${icon})`,
      })),
      menus: menus(),
      viewsContainers: {
        activitybar: [{ id: 'webDebug', title: 'Web Debug', icon: 'media/activity.svg' }],
        panel: [{ id: 'webDebugWhy', title: say('view.why', 'Why?'), icon: '$(question)' }],
      },
      views: {
        webDebugWhy: [{ id: WHY_VIEW, name: say('view.why', 'Why?'), icon: '$(question)', when: WHY_CONTEXT }],
        webDebug: [
          { id: BROWSER_VIEW, name: say('view.browser', 'Browser'), icon: 'media/activity.svg' },
          { id: SERVERS_VIEW, name: say('view.servers', 'Servers'), icon: '$(server)' },
        ],
      },
      viewsWelcome: [
        {
          view: BROWSER_VIEW,
          contents: say(
            'view.welcome',
            'Open your app to see its console, network and errors beside the code.\n' +
              '[Open URL…](command:webDebug.openUrl)\n' +
              'Or work in a browser that is already running.\n' +
              '[Attach to Browser…](command:webDebug.attachBrowser)\n' +
              'Copilot starts the browser by itself when you ask it to debug a page.',
          ),
        },
        {
          view: SERVERS_VIEW,
          contents: say(
            'view.servers.welcome',
            "See your server's errors beside the page's. A server that you start in the terminal is read by itself.\n" +
              '[Attach to Server](command:webDebug.attachServer)',
          ),
        },
      ],
      walkthroughs: [walkthrough(strings)],
      ...chatContributions,
      configuration: configuration(strings),
      // A locked group takes no files, whether they come from the Explorer, Quick Open or a link.
      configurationDefaults: {
        'workbench.editor.autoLockGroups': Object.fromEntries(
          PANELS.map((panel) => [`mainThreadWebview-${viewType(panel)}`, true]),
        ),
      },
      mcpServerDefinitionProviders: [{ id: MCP_PROVIDER, label: 'Web Debug' }],
      languageModelTools: tools.map(languageModelTool),
    },
  };
}
