import { useContext, useState } from 'preact/hooks';
import type { ValueNode } from '../../src/protocol/panels';
import { coloured } from '../ui/code';
import { Icon } from '../ui/controls';
import { request } from '../ui/host';
import { useRequest } from '../ui/use-request';
import { RowTabIndex } from '../ui/virtual-grid';

function Properties({ handle }: { handle: number }) {
  const { value: properties, error } = useRequest(() => request('properties', { handle }), handle);
  return (
    <div class="properties">
      {error && <span class="muted">{error}</span>}
      {properties?.map((node, index) => (
        <Value key={index} node={node} />
      ))}
    </div>
  );
}

/** A value of the page. An object opens to its properties, as they are at that moment. */
export function Value({ node: { name, text, type, handle }, open = false }: { node: ValueNode; open?: boolean }) {
  const [expanded, setExpanded] = useState(open);
  const tabIndex = useContext(RowTabIndex);
  const summary = (
    <span class="value-text">
      {name !== undefined && [<span class={name.startsWith('[[') ? 'muted' : 'token-name'}>{name}</span>, ': ']}
      {type === 'note' || type === 'accessor' ? <span class="muted">{text}</span> : coloured(text)}
    </span>
  );
  if (handle === undefined) return <div class="value leaf">{summary}</div>;
  return (
    <div class="value">
      <button type="button" aria-expanded={expanded} tabIndex={tabIndex} onClick={() => setExpanded(!expanded)}>
        <Icon name={expanded ? 'chevron-down' : 'chevron-right'} />
        {summary}
      </button>
      {expanded && <Properties handle={handle} />}
    </div>
  );
}
