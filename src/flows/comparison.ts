import { sleep } from '../base/async';
import type { Operation } from '../page/operation';
import type { Flow } from './format';
import { comparePages, readPage, savedPages, shapeOf, withoutVolatile, type Difference, type PageText } from './pages';

/** Long enough for a clock that shows seconds to tick. */
const TICK_MS = 1100;
const MAX_DIFFERENCES = 100;

const changedNumber = ({ now, was }: Difference) =>
  now !== undefined && was !== undefined && shapeOf(now) === shapeOf(was);

/** Compares the page after each step of a run with the one that was saved. */
export class PageComparison {
  readonly saved: (PageText | undefined)[];
  private readonly found = new Map<number, Difference[]>();
  private readonly steady = withoutVolatile();

  constructor(
    { steps }: Flow,
    private readonly mask: (text: string) => string,
  ) {
    this.saved = savedPages(steps);
  }

  /** A step's page is read as it ends and again before the next. A passing message may be in either, so the closer one counts. */
  note(step: number, page: PageText, isFinal: boolean): void {
    const saved = this.saved[step - 1];
    if (!saved) return;
    const differences = comparePages(saved, this.plain(page));
    if (isFinal || differences.length <= (this.found.get(step)?.length ?? Infinity)) this.found.set(step, differences);
  }

  /** Each difference at the first step that has it. `op` is the page at the end, which is watched for numbers that tick. */
  async differences(op: Operation | undefined): Promise<(Difference & { step: number })[] | undefined> {
    if (!this.found.size) return undefined;
    const told = new Set<string>();
    const all = [...this.found]
      .flatMap(([step, list]) => list.map((one) => ({ step, ...one })))
      .filter(({ now, was }) => !told.has(`${now}\n${was}`) && told.add(`${now}\n${was}`));
    const lineOf = ({ now, was = '' }: Difference) => now ?? was;
    const ticking = op && all.some((one) => /\d/.test(lineOf(one))) ? await this.tickingShapes(op) : [];
    return all.filter((one) => !ticking.includes(shapeOf(lineOf(one)))).slice(0, MAX_DIFFERENCES);
  }

  private plain(page: PageText): PageText {
    return page.map((line) => this.steady(this.mask(line)));
  }

  private async tickingShapes(op: Operation): Promise<string[]> {
    const first = await readPage(op);
    if (!first) return [];
    await sleep(TICK_MS, op.signal);
    const changes = comparePages(this.plain(first), this.plain((await readPage(op)) ?? first));
    return changes.filter(changedNumber).map(({ now = '' }) => shapeOf(now));
  }
}
