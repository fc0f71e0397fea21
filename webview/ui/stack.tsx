import { useContext, useState } from 'preact/hooks';
import type { SourceFrame } from '../../src/protocol/monitor';
import { act, request } from './host';
import { nameOf, t } from './text';
import { useRequest } from './use-request';
import { RowTabIndex } from './virtual-grid';

const MAX_CACHED_STACKS = 2000;
const stacks = new Map<string, Promise<SourceFrame[]>>();

/** Only visible rows request their stack, so a flood of messages is not source-mapped. */
function useStack(id: number, cause?: number): SourceFrame[] | undefined {
  const key = `${id} ${cause}`;
  return useRequest(() => {
    if (stacks.size > MAX_CACHED_STACKS) stacks.clear();
    const stack = stacks.get(key) ?? request('stack', { id, cause });
    stacks.set(key, stack);
    return stack;
  }, key).value;
}

const topIndex = (frames: SourceFrame[]) =>
  Math.max(
    0,
    frames.findIndex((frame) => !frame.library),
  );

function Position(props: { id: number; cause?: number; index: number; frame: SourceFrame; whole?: boolean }) {
  const { id, cause, index, frame, whole } = props;
  const tabIndex = useContext(RowTabIndex);
  const title = `${frame.path}:${frame.line}${frame.column ? `:${frame.column}` : ''}`;
  const text = whole ? title : `${nameOf(frame.path.split('?')[0] ?? '')}:${frame.line}`;
  if (!frame.file)
    return (
      <span class="position" title={title}>
        {text}
      </span>
    );
  return (
    <button
      type="button"
      class="position link"
      {...{ title, tabIndex }}
      onClick={() => act('openFrame', { id, index, cause })}
    >
      {text}
    </button>
  );
}

/** Where a record came from: its first frame that is not a library's. */
export function Source({ id }: { id: number }) {
  const frames = useStack(id) ?? [];
  const index = topIndex(frames);
  const frame = frames[index];
  return frame ? <Position {...{ id, index, frame }} /> : null;
}

/** A record's stack or that of one of its causes, with each run of library frames folded. */
export function Stack({ id, cause }: { id: number; cause?: number }) {
  const frames = useStack(id, cause) ?? [];
  const [unfolded, setUnfolded] = useState(false);
  const tabIndex = useContext(RowTabIndex);
  const top = topIndex(frames);
  const isFolded = (index: number) => !unfolded && index !== top && Boolean(frames[index]?.library);
  return (
    <div class="stack">
      {frames.map((frame, index) => {
        if (!isFolded(index)) {
          return (
            <div key={index} class="frame">
              <span class="function">{frame.name ?? '(anonymous)'}</span>{' '}
              <Position {...{ id, cause, index, frame }} whole />
              {index === top && frame.code && <code class="frame-code">{frame.code}</code>}
            </div>
          );
        }
        if (isFolded(index - 1)) return null;
        let count = 1;
        while (isFolded(index + count)) count++;
        return (
          <div key={index} class="frame">
            <button type="button" class="link folded" tabIndex={tabIndex} onClick={() => setUnfolded(true)}>
              {count === 1 ? t('1 library frame') : t('{0} library frames', count)}
            </button>
          </div>
        );
      })}
    </div>
  );
}
