import { expect, test } from 'vitest';
import { withColumnForPanels, withLastGroupSplit } from '../../src/vscode/panels/layout';

/** `|` parts groups that are side by side, and `/` those above one another. */
function drawn({ groups, orientation }) {
  const parts = groups.map((group) => (group.groups ? `(${drawn({ ...group, orientation: 1 - orientation })})` : 'g'));
  return parts.join(orientation ? '/' : '|');
}
const group = { size: 400 };

test.each([
  [{ orientation: 1, groups: [group] }, 'g|g', 'g|(g/g)'],
  [{ orientation: 0, groups: [group, group] }, 'g|g|g', 'g|g|(g/g)'],
  [{ orientation: 1, groups: [group, group] }, '(g/g)|g', '(g/g)|(g/g)'],
  [{ orientation: 1, groups: [group, { size: 400, groups: [group, group] }] }, '(g/(g|g))|g', '(g/(g|g))|(g/g)'],
])("the panels' column is added beside the user's own groups: %#", (layout, beside, split) => {
  expect(drawn(withColumnForPanels(layout))).toBe(beside);
  expect(drawn(withLastGroupSplit(withColumnForPanels(layout)))).toBe(split);
});

test('a last group that is already under another is split in place', () => {
  expect(drawn(withLastGroupSplit({ orientation: 1, groups: [group, group] }))).toBe('g/g/g');
});
