/** One line of a page's outline. */
export interface OutlineNode {
  /** An ARIA role, or `text`, `clickable`, `scrollable`, `iframe`, or `gap` for items that were not walked. */
  role: string;
  /** The element's number in its document. For text and gaps, the number of the element that holds them. */
  id: number;
  /** Tells apart the runs of text in one element. */
  part?: number;
  name?: string;
  value?: string;
  states?: string;
  level?: number;
  interactive?: true;
  children?: OutlineNode[];
  /** A table row's cells: plain text, or what the cell holds. */
  cells?: (string | OutlineNode[])[];
  /** Its position in a long run of similar siblings. The last of a run counts as early. */
  place?: number;
  /** Text that is one of several similar siblings, as in a menu. */
  item?: true;
  /** For a gap: how many items it stands for. */
  count?: number;
  /** It lay in a gap last time, and its text has changed since. */
  resurfaced?: true;
}

export interface OutlineOptions {
  /** The element to start at, in place of the whole document. */
  root?: number;
  includeHidden?: boolean;
  showSecrets?: boolean;
  /** Also what a menu or dialog has hidden only from assistive tools, since it is still on the screen. */
  behindOverlays?: boolean;
  /** Mark the containers that scroll. */
  scrollers?: boolean;
  /** How many items of a long run to walk. Without it, all. */
  runLimit?: number;
  /** An element that is walked even deep in a run. */
  keep?: number;
  /** Remembers under this name which items were walked. With `compare`, walks those again, and any that changed. */
  memory?: string;
  compare?: boolean;
}
