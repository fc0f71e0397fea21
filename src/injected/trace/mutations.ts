import type { Mutation, Recording } from './recording';

/** Writing a text or an attribute again with the same value is reported too. */
function changesSomething({
  type,
  target,
  attributeName,
  oldValue,
  addedNodes,
  removedNodes,
}: MutationRecord): boolean {
  if (attributeName) return (target as Element).getAttribute(attributeName) !== oldValue;
  if (type === 'characterData') return target.nodeValue !== oldValue;
  const text = addedNodes.length === 1 && removedNodes.length === 1 ? addedNodes[0]?.nodeValue : null;
  return text === null || text !== removedNodes[0]?.nodeValue;
}

/** Notes when each node last changed. The function returned takes the changes so far, as those of a statement. */
export function watchMutations(recording: Recording): (site?: number) => void {
  const mark = (node: Node, aspect: string, mutation: Mutation) => {
    const known = recording.mutations.get(node) ?? new Map<string, Mutation>();
    recording.mutations.set(node, known.set(aspect, mutation));
  };
  const note = (records: MutationRecord[], site?: number) => {
    if (recording.stopped) return observer.disconnect();
    const mutation = { seq: recording.seq, site };
    for (const { target, attributeName, addedNodes } of records.filter(changesSomething)) {
      mark(target, attributeName ?? '#content', mutation);
      for (const node of Array.from(addedNodes)) mark(node, '#added', mutation);
    }
  };
  const observer = new MutationObserver((records) => note(records));
  observer.observe(document, { subtree: true, childList: true, attributeOldValue: true, characterDataOldValue: true });
  const takeRecords = observer.takeRecords.bind(observer);
  return (site) => {
    const records = takeRecords();
    if (records.length) note(records, site);
  };
}
