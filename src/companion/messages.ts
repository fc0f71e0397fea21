// Between the popup and the worker.

export interface Status {
  state: 'unpaired' | 'off' | 'searching' | 'connected';
  /** The ports of the relays that are connected. */
  ports: number[];
  /** Why a relay that answered could not be used. */
  problem?: string;
  tabs: { tabId: number; title: string }[];
}

export type PopupRequest =
  | { ask: 'status' }
  | { ask: 'pair'; token: string; port?: number }
  | { ask: 'switch'; on: boolean }
  | { ask: 'release'; tabId: number };
