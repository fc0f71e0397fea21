// The editor's grid of groups, as `vscode.getEditorLayout` gives it. A nested list runs across its parent's direction.

export interface Group {
  size?: number;
  groups?: Group[];
}

export interface Layout {
  /** 0 is side by side, and 1 is one above the other. */
  orientation: 0 | 1;
  groups: Group[];
}

/** At 1440x900 these show a 1280x720 page whole, at two thirds of its size, over ten rows of a log. */
const PANELS_SHARE = 0.61;
const PAGE_SHARE = 0.64;

/** Sizes count only in proportion, but VS Code takes a small one for a minimized group, which it expands on focus. */
const WHOLE = 1000;

const pageOverLogs = (size = WHOLE): Group[] => [{ size: size * PAGE_SHARE }, { size: size * (1 - PAGE_SHARE) }];
const total = (groups: Group[]) => groups.reduce((sum, { size = 1 }) => sum + size, 0);

/** Groups are numbered in reading order and keep their numbers, so a new one can only come last. */
export function withColumnForPanels({ orientation, groups }: Layout): Layout {
  const code = orientation === 0 || groups.length === 1 ? groups : [{ size: 1, groups }];
  const scaled = code.map((group) => ({
    ...group,
    size: ((group.size ?? 1) / total(code)) * (1 - PANELS_SHARE) * WHOLE,
  }));
  return { orientation: 0, groups: [...scaled, { size: PANELS_SHARE * WHOLE }] };
}

/** Splits the last group into the page's, above, and the logs'. */
export function withLastGroupSplit({ orientation, groups }: Layout): Layout {
  const split = (list: Group[], isStacked: boolean): Group[] => {
    const [others, last = {}] = [list.slice(0, -1), list.at(-1)];
    if (last.groups) return [...others, { ...last, groups: split(last.groups, !isStacked) }];
    return isStacked ? [...others, ...pageOverLogs(last.size)] : [...others, { ...last, groups: pageOverLogs() }];
  };
  return { orientation, groups: split(groups, orientation === 1) };
}

/** In pixels. Undefined if the groups are stacked, since sizes are then heights. */
export function widthOf({ orientation, groups }: Layout): number | undefined {
  return orientation === 0 ? total(groups) : undefined;
}
