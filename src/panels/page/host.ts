import fs from 'node:fs/promises';
import path from 'node:path';
import type { Disposable } from '../../base/events';
import { withoutBom } from '../../base/text';
import type { Tab } from '../../browser/tab';
import type { PanelKind } from '../../protocol/panels';
import type { EngineMessage, ShownText, SourcePlace, WhyLine } from '../../protocol/ui';
import { PathGuard } from '../../tools/paths';
import { forPeople } from '../failures';
import type { PanelHost, WhyQuestion } from '../host';
import type { SharedServices } from '../services';
import { t } from '../text';
import { headingOf, rowsOf, type Answer, type WhyRow } from '../why-rows';
import { pageCommands } from './commands';
import { Uploads } from './uploads';

const MAX_SOURCE_MB = 2;

function whyLine({ at, children = [], ...row }: WhyRow): WhyLine {
  const place = at?.file ? { file: at.file, line: at.line, column: at.column } : undefined;
  return { ...row, place, children: children.map(whyLine) };
}

/** The panels' host in `web-debug ui`: what an editor would do, the page does. */
export class PageHost implements PanelHost, Disposable {
  readonly commands: PanelHost['commands'];
  readonly uploads: Uploads;
  private asking: AbortController | undefined;

  constructor(
    private readonly services: SharedServices,
    private readonly send: (message: EngineMessage) => void,
  ) {
    this.commands = pageCommands(services, this, send);
    this.uploads = new Uploads(services.runtime.outputFolder);
  }

  copy(text: string): Promise<void> {
    return Promise.resolve(this.send({ type: 'copy', text }));
  }

  notify(text: string): void {
    this.send({ type: 'notice', text });
  }

  showPanel(panel: PanelKind): void {
    this.send({ type: 'showPanel', panel });
  }

  async openSource({ file: given, line, column }: SourcePlace, { preview = false } = {}): Promise<void> {
    const file = this.workspaceFile(given);
    if ((await fs.stat(file)).size > MAX_SOURCE_MB * 1024 * 1024)
      throw new Error(t('{0} is over {1} MB. Open it in your editor, at line {2}.', file, MAX_SOURCE_MB, line));
    const text = withoutBom(await fs.readFile(file, 'utf8'));
    this.send({ type: 'text', shown: { name: path.basename(file), text, place: { file, line, column } }, preview });
  }

  openText(shown: ShownText): Promise<void> {
    return Promise.resolve(this.send({ type: 'text', shown }));
  }

  saveFile(name: string, content: string | Uint8Array): Promise<string> {
    this.send({ type: 'download', name, data: Buffer.from(content).toString('base64') });
    return Promise.resolve(name);
  }

  chooseFiles(many: boolean): Promise<string[] | undefined> {
    this.send({ type: 'askFiles', many });
    return this.uploads.next();
  }

  /** A new question replaces one that is still being answered. */
  async why(tab: Tab, question: WhyQuestion): Promise<void> {
    this.asking?.abort();
    const { signal } = (this.asking = new AbortController());
    const show = (heading: string, rows: WhyRow[] = []) =>
      signal.aborted || this.send({ type: 'why', heading, lines: rows.map(whyLine) });
    show(tab.state.tracer.isOn ? t('Reading the recording…') : t('Repeating your steps in the background…'));
    try {
      const args = { action: 'why', ...question, tab_id: tab.id };
      const answer = (await this.services.tools.call('trace', args, { signal })).data as unknown as Answer;
      show(headingOf(answer), rowsOf(answer));
    } catch (error) {
      show(forPeople(error));
    }
  }

  dispose(): void {
    this.asking?.abort();
    this.uploads.dispose();
  }

  private workspaceFile(file: string): string {
    const roots = this.services.runtime.roots();
    try {
      if (roots[0]) return new PathGuard(roots, roots[0]).existingFile(file);
    } catch {
      // Said below, in words for a person.
    }
    throw new Error(t('{0} is not a file of this workspace.', file));
  }
}
