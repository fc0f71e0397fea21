import { Argument, Command } from 'commander';
import { invalidArgs, messageOf, toToolError } from '../base/errors';
import { createLogger } from '../base/log';
import { PRODUCT_NAME, productVersion, stateFolder } from '../base/product';
import type { Config } from '../runtime/options';
import { addFlags, invocationOf, wordsOf } from './flags';
import type { ReplayFlags } from './replay';

// Each command loads its own code, to keep start-up fast.
const engine = () => import('./engine');
const SERVE_ACTIONS = ['start', 'stop', 'restart', 'status', 'list-tools'] as const;

/** The browser takes longer to start than the engine takes to load, so it goes first. */
async function launchEarly(config: Config) {
  const { EarlyLaunch, mayLaunchEarly } = await import('../browser/early-launch');
  if (!mayLaunchEarly(config)) return undefined;
  const earlyLaunch = new EarlyLaunch(config, createLogger(config.logLevel, console.error));
  await earlyLaunch.spawned;
  return earlyLaunch;
}

const program = addFlags(new Command(PRODUCT_NAME))
  .description('Gives any MCP agent tools to debug a web app in real Chrome.')
  .version(productVersion())
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError(`Run ${PRODUCT_NAME} --help for the commands and flags.`);
const invocation = () => invocationOf(program.opts());

program
  .command('stdio', { isDefault: true })
  .description('Serve MCP on standard input and output. This is the default.')
  .action(async () => {
    const { config, followRoots, editor, port } = invocation();
    if (port !== undefined && program.opts().port !== undefined)
      throw invalidArgs(
        '--port is for serve, call and ui',
        "A browser's port is --endpoint, and the companion's is --relay-port.",
      );
    const earlyLaunch = editor ? undefined : await launchEarly(config);
    const { withRuntime } = await engine();
    return withRuntime(
      config,
      async (runtime) => {
        if (editor) return (await import('../mcp/editor-bridge')).bridgeToEditor(runtime, { followRoots });
        void import('./announce').then(({ announceEngine }) => announceEngine(runtime));
        return (await import('../mcp/stdio')).serveStdio(runtime, { followRoots });
      },
      earlyLaunch,
    );
  });

program
  .command('serve')
  .description('Serve MCP and plain HTTP on 127.0.0.1: start, stop, restart, status or list-tools.')
  .addArgument(new Argument('[action]').choices(SERVE_ACTIONS).default('start'))
  .action(async (action: (typeof SERVE_ACTIONS)[number]) => (await import('./serve')).serve[action](invocation()));

program
  .command('call')
  .description(
    'Call one tool on the running server, or else in the VS Code window on this folder. The status is 1 if it fails.',
  )
  .argument('<tool>')
  .argument('[json]', 'Its arguments, or - to read them from standard input', '{}')
  .action(async (tool: string, json: string) => (await import('./call')).call(tool, json, invocation()));

program
  .command('ui')
  .description("Show the panels in a browser tab: Live View, Console, Network and the rest, of your agent's browser.")
  .option('--no-open', 'Only print the link.')
  .action(async (flags: { open: boolean }) => (await import('./ui')).ui(invocation(), flags));

program
  .command('run')
  .description("Run a server of any language in this terminal, and give its output to the workspace's agents.")
  .usage('[options] -- <command...>')
  .argument('<command...>', 'The command and its arguments')
  .action(async (words: string[]) => {
    // Without the separator, a flag of the command such as --port would be taken for ours, and lost.
    const typed = process.argv.slice(-words.length - 1);
    if (!['--', 'run'].includes(typed[0] ?? '') || words.some((word, index) => word !== typed[index + 1]))
      throw invalidArgs('The command has to follow --', `For example: ${PRODUCT_NAME} run -- flask run --port 5000`);
    return (await import('./run')).run(words, invocation().config);
  });

program
  .command('replay')
  .description('Replay saved flows in a browser of its own. The status is 1 unless all pass.')
  .argument('[names...]', 'Names or .json files of flows. By default, all that are saved')
  .option('--junit <file>', 'Write the results as JUnit XML.')
  .option('--times <count>', 'Run each flow this many times.')
  .action(async (names: string[], flags: ReplayFlags) =>
    (await import('./replay')).replay(names, flags, invocation().config),
  );

program
  .command('doctor')
  .description('Check each hop from this program to a page. The status is 1 if one is broken.')
  .action(async () => {
    const { config } = invocation();
    const { withRuntime } = await engine();
    return withRuntime(config, async ({ dispatcher }) => {
      const caller = { id: 'doctor', label: 'Doctor', person: true };
      const result = await dispatcher.dispatch('health_check', {}, { caller, json: config.json });
      const warnings = await (await import('../mcp/install/checks')).clientWarnings(config.roots);
      if (config.json) console.log(JSON.stringify({ ...(JSON.parse(result.text) as object), warnings }));
      else console.log([result.text, ...warnings.map((warning) => `Warning: ${warning}`)].join('\n'));
      if (result.isError || !result.data.healthy) process.exitCode = 1;
    });
  });

program
  .command('install')
  .description("Add Web Debug and its skill to an agent's configuration. Other flags become the server's.")
  .argument('<client>', 'claude, cursor, codex, gemini, windsurf or trae')
  .option('--project', "Write this project's configuration, not the user's.")
  .action(async (client: string, { project = false }: { project?: boolean }) => {
    // A bad flag is refused here, and not when the client starts the server.
    invocation();
    return (await import('./install')).install(client, { project, flags: wordsOf(program.opts()) });
  });

program
  .command('companion')
  .description('Prepare the companion extension for your own browser, and say how to load it.')
  .action(async () => {
    const { installCompanion } = await import('../browser/relay/install');
    const { steps, token } = await installCompanion(stateFolder(), invocation().config.relayPort);
    console.log(steps.map((step, index) => `${index + 1}. ${step}`).join('\n'));
    console.log(`\nFor a browser on another machine, pair it in its popup with this token: ${token}`);
  });

void program
  // Left to itself, commander takes the editor's Node for a packaged Electron app, and misreads the arguments.
  .parseAsync(process.argv)
  .catch((error: unknown) => {
    const known = toToolError(error);
    console.error(known.code === 'E_FILE' ? known.message : messageOf(error));
    process.exitCode = 1;
  })
  // Exiting before piped output is flushed would truncate it.
  .then(() => process.stdout.write('', () => process.exit()));
