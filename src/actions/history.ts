import type { Download, Tab } from '../browser/tab';
import type { Line } from '../page/outline/snapshot';
import type { ActionTimes } from '../protocol/trace';
import type { Baseline } from './observer';
import type { ProblemWatch, Problems } from './problems';

const MAX_DOWNLOADS = 50;

/** What one action in a tab leaves for the next. */
export class ActionHistory {
  last: ActionTimes | undefined;
  /** The page before an action that a dialog or a breakpoint interrupted, for the call that resumes it. */
  interrupted: Baseline | undefined;
  /** The outlines that the last action compared, until the flow recorder takes them. */
  outlines: { before?: Line[]; after?: Line[] } = {};
  /** The paths that the person last gave a file chooser in Live View. The page learns only their names. */
  chosenFiles: string[] | undefined;
  /** The server records up to this id have been reported. */
  lastServerRecord: number | undefined;
  /** Collects the problems since the last report. */
  sinceLastReport: ProblemWatch | undefined;
  /** Problems that an action took for its report, and then failed without making one. */
  carried: Problems | undefined;
  /** A result has said that the build is broken, so one has to say when that ends. */
  toldOfBrokenBuild = false;
  /** The downloads whose end is yet to be reported, each with whether its start was. */
  private readonly downloads = new Map<Download, boolean>();

  constructor(tab: Pick<Tab, 'startedDownload'>) {
    tab.startedDownload.on((download) => this.downloads.size < MAX_DOWNLOADS && this.downloads.set(download, false));
  }

  /** Copies of the downloads as they stand, which then count as reported. By default, those with news. */
  reportDownloads(
    downloads = [...this.downloads].flatMap(([one, isTold]) => (isTold && one.state === 'inProgress' ? [] : one)),
  ): Download[] {
    for (const download of downloads) {
      if (download.state === 'inProgress') this.downloads.set(download, true);
      else this.downloads.delete(download);
    }
    return downloads.map((download) => ({ ...download }));
  }
}
