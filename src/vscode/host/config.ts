import * as vscode from 'vscode';
import { forPeople } from '../../panels/failures';
import { OPTIONS, parseConfig, type Config, type ConfigInput, type Option } from '../../runtime/options';
import { setting, workspaceRoots } from '../settings';

const nameOf = (option: Option) => `webDebug.${option.setting}`;

/** The settings as a configuration. It throws if one has a bad value, naming it. */
function readConfig(): Config {
  const mirrored = Object.entries<Option>(OPTIONS).map(([key, option]) => [
    key,
    option.setting && setting(option.setting),
  ]);
  return parseConfig({ ...(Object.fromEntries(mirrored) as ConfigInput), roots: workspaceRoots() }, nameOf);
}

/**
 * A bad value is reported and the last good configuration stays. Without one, no tool is on: falling back to defaults
 * could drop a guard such as the list of allowed sites.
 */
export function currentConfig(previous?: Config): Config {
  try {
    return readConfig();
  } catch (error) {
    const open = vscode.l10n.t('Open Settings');
    void vscode.window.showErrorMessage(forPeople(error), open).then((choice) => {
      if (choice) void vscode.commands.executeCommand('workbench.action.openSettings', 'webDebug.');
    });
    return previous ?? parseConfig({ toolsets: [], roots: workspaceRoots() });
  }
}
