// What the page of `web-debug ui` says over its WebSocket: to the command that serves it, and through it to an engine.
import type { HostMessage, PanelKind, PanelRequest } from './panels';

/** Where an engine accepts the WebSocket. */
export const PANELS_ROUTE = '/panels';
/** The close code for a page whose link or token is not valid. */
export const UNAUTHORIZED = 4401;

/** Lines and columns count from 1. */
export interface SourcePlace {
  file: string;
  line: number;
  column: number;
}

export interface EngineInfo {
  id: string;
  kind: 'stdio' | 'serve' | 'editor';
  /** The agent that started it, or what else tells it apart. */
  name: string;
  folder?: string;
  pid: number;
}

/** A source file, or text that is in no file. */
export interface ShownText {
  name: string;
  text: string;
  language?: string;
  /** `file` is absolute. */
  place?: SourcePlace;
}

export interface WhyLine {
  label: string;
  description?: string;
  icon: string;
  warning?: boolean;
  place?: SourcePlace;
  children: WhyLine[];
}

export type EngineMessage =
  | { type: 'ready'; version: string }
  | { type: 'panel'; panel: PanelKind; message: HostMessage }
  | { type: 'showPanel'; panel: PanelKind }
  | { type: 'copy'; text: string }
  | { type: 'notice'; text: string; failed?: boolean }
  /** With `preview`, it does not come to the front. */
  | { type: 'text'; shown: ShownText; preview?: boolean }
  /** The data is Base64. */
  | { type: 'download'; name: string; data: string }
  | { type: 'why'; heading: string; lines: WhyLine[] }
  | { type: 'askUrl'; suggestions: string[] }
  | { type: 'askFiles'; many: boolean };

export interface LinkState {
  engines: EngineInfo[];
  /** The engine that is shown, or was until it stopped. */
  chosen?: EngineInfo;
  connected: boolean;
  /** Why the chosen engine cannot be shown, though it runs. */
  problem?: string;
}

export type ToPage =
  EngineMessage | { type: 'welcome'; token: string; version: string } | { type: 'link'; state: LinkState };

export type ToEngine =
  | { type: 'panel'; panel: PanelKind; message: PanelRequest }
  | { type: 'visible'; panels: PanelKind[] }
  | { type: 'openUrl'; url: string }
  | { type: 'openSource'; place: SourcePlace }
  /** The answer to `askFiles`. The data is Base64. */
  | { type: 'files'; files: { name: string; data: string }[] };

/** `signIn` comes first, with the one-time code of a link or the token that it was exchanged for. */
export type FromPage = ToEngine | { type: 'signIn'; secrets: string[] } | { type: 'choose'; id: string };

/** The most that the files chosen for one upload may hold together. */
export const MAX_UPLOAD_MB = 20;
