import { commandId, type CommandName } from '../../src/vscode/ids';
import type { ManifestStrings } from './strings';

const STEPS: { title: string; description: string; picture: string; doneBy: CommandName }[] = [
  {
    title: 'Open your app',
    description:
      'Web Debug starts Chrome and shows the page beside your code, even over SSH or in a container.\n[Open URL…](command:webDebug.openUrl)',
    picture: 'live-view',
    doneBy: 'openUrl',
  },
  {
    title: 'Go from an error to its line',
    description:
      'Each message names its place in your source. Errors also appear in Problems.\n[Show Console](command:webDebug.showConsole)',
    picture: 'console',
    doneBy: 'showConsole',
  },
  {
    title: 'Inspect and mock requests',
    description:
      'Click a request for its headers, bodies and timing. Right-click to copy, resend, block or mock it.\n[Show Network](command:webDebug.showNetwork)',
    picture: 'network',
    doneBy: 'showNetwork',
  },
  {
    title: 'Let Copilot debug it',
    description:
      'In agent mode, ask: "Open localhost:3000 and fix the errors." Activity lists each step that it takes.\n[Show Activity](command:webDebug.showActivity)',
    picture: 'activity',
    doneBy: 'showActivity',
  },
  {
    title: 'Connect another agent',
    description:
      "Any MCP client can share this window's browser and panels.\n[Copy MCP Configuration](command:webDebug.copyMcpConfiguration)",
    picture: 'hero',
    doneBy: 'copyMcpConfiguration',
  },
];

export function walkthrough(strings: ManifestStrings) {
  const steps = STEPS.map(({ title, description, picture, doneBy }) => ({
    id: doneBy,
    title: strings.add(`walkthrough.${doneBy}`, title),
    description: strings.add(`walkthrough.${doneBy}.description`, description),
    media: { image: `media/${picture}.png`, altText: `%walkthrough.${doneBy}%` },
    completionEvents: [`onCommand:${commandId(doneBy)}`],
  }));
  return {
    id: 'start',
    title: strings.add('walkthrough', 'Get Started with Web Debug'),
    description: strings.add(
      'walkthrough.description',
      'Debug a web app in real Chrome, by yourself or with an agent.',
    ),
    steps,
  };
}
