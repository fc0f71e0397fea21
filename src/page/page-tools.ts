import type { Protocol } from 'devtools-protocol';
import { ignore } from '../base/errors';
import { Disposables } from '../base/events';
import type { Frame, FrameDocument } from '../browser/frames';
import type { Tab } from '../browser/tab';
import type { Operation } from './operation';

export interface PageTool extends Protocol.WebMCP.Tool {
  frame: Frame;
}

export type ToolResponse = Omit<Protocol.WebMCP.ToolRespondedEvent, 'invocationId'>;

const MAX_TOOLS_PER_DOCUMENT = 200;

/** The tools that a tab's documents offer through WebMCP, from scripts and from forms. */
export class PageTools {
  private readonly byDocument = new WeakMap<FrameDocument, Map<string, PageTool>>();

  constructor(private readonly tab: Tab) {
    tab.eachTarget(({ session, type }) => {
      if (type !== 'page' && type !== 'iframe') return;
      session.on('WebMCP.toolsAdded', ({ tools }) => tools.forEach((tool) => this.add(tool)));
      session.on('WebMCP.toolsRemoved', ({ tools }) => {
        for (const { frameId, name } of tools) this.toolsOf(tab.frames.get(frameId))?.delete(name);
      });
      // Enabling announces the present tools, which a page that returns from the back/forward cache does not.
      const enable = () => session.send('WebMCP.enable').catch(ignore);
      session.on('Page.frameNavigated', (event) => {
        if (event.type !== 'BackForwardCacheRestore') return;
        session.post('WebMCP.disable');
        void enable();
      });
      void enable();
    });
  }

  /** Those of the frames that the call may read. */
  list(op: Operation): PageTool[] {
    return op.readableFrames().flatMap((frame) => [...(this.byDocument.get(frame.document)?.values() ?? [])]);
  }

  /**
   * Runs a tool, and waits at most `ms` for its response. It is undefined if the tool's document went away first, and
   * `pending` if the time ran out.
   */
  async invoke(
    op: Operation,
    tool: PageTool,
    input: object,
    ms: number,
  ): Promise<ToolResponse | 'pending' | undefined> {
    const { frame, toolId, name } = tool;
    const { session, document } = frame;
    const responses = new Map<string, ToolResponse>();
    const listeners = new Disposables();
    const responded = { on: (listener: () => void) => session.on('WebMCP.toolResponded', listener) };
    const isGone = () => frame.document !== document || !this.tab.frames.get(frame.id);
    // The response can come before the reply that has its id.
    listeners.add(session.on('WebMCP.toolResponded', (event) => responses.set(event.invocationId, event)));
    try {
      // Older versions of Chrome know a tool only by its name.
      const which = toolId ? { toolId } : { toolName: name };
      const { invocationId } = await op.send('WebMCP.invokeTool', { frameId: frame.id, input, ...which }, session);
      const cancel = () => responses.has(invocationId) || session.post('WebMCP.cancelInvocation', { invocationId });
      op.signal.addEventListener('abort', cancel);
      listeners.add({ dispose: () => op.signal.removeEventListener('abort', cancel) });
      await op.until(() => responses.has(invocationId) || isGone(), [responded, this.tab.frames.changed], ms);
      return responses.get(invocationId) ?? (isGone() ? undefined : 'pending');
    } finally {
      listeners.dispose();
    }
  }

  private add(tool: Protocol.WebMCP.Tool): void {
    const frame = this.tab.frames.get(tool.frameId);
    const tools = this.toolsOf(frame);
    if (frame && tools && tools.size < MAX_TOOLS_PER_DOCUMENT) tools.set(tool.name, { ...tool, frame });
  }

  private toolsOf(frame: Frame | undefined): Map<string, PageTool> | undefined {
    if (frame && !this.byDocument.has(frame.document)) this.byDocument.set(frame.document, new Map());
    return frame && this.byDocument.get(frame.document);
  }
}
