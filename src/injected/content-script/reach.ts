import type { ContentScript } from '../../protocol/content-script';
import { aim } from './aim';
import { summarize } from './describe';
import { select } from './select';

export const reach: ContentScript['reach'] = (id) => {
  const result = aim(id, {});
  const point = 'points' in result ? result.points[0] : undefined;
  return point && { summary: summarize(id), point };
};

export const selectWithReach: ContentScript['select'] = (query, limit, withReach) => {
  const matches = select(query, limit);
  return withReach && matches.firstVisible !== undefined ? { ...matches, reach: reach(matches.firstVisible) } : matches;
};
