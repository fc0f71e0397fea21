import type { EngineInfo } from '../../src/protocol/ui';
import { Empty, Icon } from '../ui/controls';
import { t } from '../ui/text';
import { access, chooseEngine, link } from './connection';

const folderName = (folder = '') => folder.split(/[\\/]/).findLast(Boolean);
export const engineName = ({ name, folder }: EngineInfo) => [name, folderName(folder)].filter(Boolean).join(' · ');

/** Names the engine that is shown, and offers the others. */
export function EnginePicker() {
  const { engines = [], chosen } = link.value ?? {};
  if (!chosen) return null;
  const others = engines.filter(({ id }) => id !== chosen.id);
  if (others.length === 0)
    return (
      <span class="engine muted" title={chosen.folder}>
        {engineName(chosen)}
      </span>
    );
  return (
    <select
      class="engine"
      aria-label={t('Shown')}
      value={chosen.id}
      onChange={(event) => chooseEngine(event.currentTarget.value)}
    >
      {[chosen, ...others].map((engine) => (
        <option key={engine.id} value={engine.id}>{`${engineName(engine)} (${engine.pid})`}</option>
      ))}
    </select>
  );
}

/** Why nothing new can be shown, and what to do about it. */
function trouble(): [title: string, advice: string] | undefined {
  if (access.value === 'refused')
    return [
      t('This tab is not signed in.'),
      t('A link works only once. Press Enter in the terminal that runs web-debug ui for a new one.'),
    ];
  if (access.value === 'stopped') return [t('web-debug ui has stopped.'), t('Run it again in your terminal.')];
  const { engines, chosen, connected, problem } = link.value ?? {};
  if (!engines || connected) return undefined;
  if (chosen && problem)
    return [
      t('{0} does not answer: {1}.', chosen.name, problem),
      t('It may run an older version of Web Debug. Update it, and start it again.'),
    ];
  if (chosen && !engines.some(({ id }) => id === chosen.id))
    return [t('{0} has stopped.', chosen.name), t('This page connects when it starts again.')];
  if (engines.length) return undefined;
  return [
    t('Web Debug is not running.'),
    t('Start your agent with Web Debug as an MCP server, or run web-debug serve. This page connects when it starts.'),
  ];
}

/** Above panels that are still there to read. */
export function TroubleBanner() {
  const words = trouble();
  if (!words) return null;
  return (
    <div class="banner" role="alert">
      <Icon name="debug-disconnect" />
      <span class="banner-text">{words.join(' ')}</span>
    </div>
  );
}

/** What fills the page until an engine has been shown. */
export function NoEngine() {
  const [title, advice] = trouble() ?? [];
  if (title)
    return (
      <Empty icon="debug-disconnect" title={title}>
        <p>{advice}</p>
      </Empty>
    );
  if (!link.value || link.value.chosen) return <Empty icon="loading codicon-modifier-spin" title={t('Connecting')} />;
  return (
    <Empty icon="plug" title={t('Web Debug runs more than once. Choose the one to show.')}>
      {link.value.engines.map(({ id, name, folder, pid }) => (
        <button type="button" key={id} class="choice" onClick={() => chooseEngine(id)}>
          <strong>{name}</strong>
          <span class="muted">{[folder, t('process {0}', pid)].filter(Boolean).join(' · ')}</span>
        </button>
      ))}
    </Empty>
  );
}
