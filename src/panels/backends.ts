import type { PanelKind } from '../protocol/panels';
import { activityBackend } from './activity';
import { consoleBackend } from './console';
import type { PanelBackend } from './context';
import { liveBackend } from './live';
import { networkBackend } from './network';
import { screenshotsBackend } from './screenshots';

export const BACKENDS: Record<PanelKind, PanelBackend> = {
  console: consoleBackend,
  network: networkBackend,
  live: liveBackend,
  screenshots: screenshotsBackend,
  activity: activityBackend,
};
