import { ignore } from '../../base/errors';
import { callScript, ignoreScriptError } from '../../cdp/injected';
import { unlessGone, type PageDocument } from '../../page/document';
import type { Operation } from '../../page/operation';
import type { Framework, RenderCount } from '../../protocol/components';
import type { Workspace } from '../../sources/workspace';
import { Places, type Place } from './places';
import { ComponentReader } from './reader';

export interface Renders {
  components: (Partial<Place> & {
    name: string;
    framework: Framework;
    count: number;
    ms?: number;
    /** The place is where the parent writes the component, if the cause lies there. */
    reasons: (Partial<Place> & { text: string; count: number })[];
  })[];
  omitted: number;
}

async function placed({ owner, framework, count, ms, reasons }: RenderCount, places: Places) {
  const placeReason = async ({ site, ...reason }: RenderCount['reasons'][number]) => ({
    ...reason,
    ...(site && (await places.ofClue(site))),
  });
  return {
    name: owner.name,
    framework,
    count,
    ms: ms === undefined ? undefined : Math.round(ms * 10) / 10,
    ...(await places.ofDefinition(owner)),
    reasons: await Promise.all(reasons.map(placeReason)),
  };
}

/** Counts the renders of the components in one document. */
export class RenderRecording {
  constructor(private readonly doc: PageDocument) {}

  async start(op: Operation): Promise<void> {
    await ComponentReader.use(op, this.doc, (reader) => reader.call('components.startRenders')).catch(
      ignoreScriptError,
    );
  }

  /** Undefined if the document has gone. */
  async finish(op: Operation, workspace: Workspace): Promise<Renders | undefined> {
    if (!this.doc.isCurrent) return undefined;
    const read = async (reader: ComponentReader) => {
      await reader.call('components.stopRenders');
      const { counts, omitted } = await reader.read('components.renders', []);
      const places = new Places(reader, workspace);
      return { components: await Promise.all(counts.map((count) => placed(count, places))), omitted };
    };
    return ComponentReader.use(op, this.doc, read).catch(ignoreScriptError).catch(unlessGone);
  }

  cancel(): void {
    const { session, components, isCurrent } = this.doc;
    if (components.script && isCurrent)
      callScript(session, components.script, 'components.forgetRenders', []).catch(ignore);
  }
}
