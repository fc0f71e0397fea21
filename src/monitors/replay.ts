/**
 * A cursor in one target's console messages. The browser replays its history to each new session; live
 * messages are never filtered, since several can share a timestamp.
 */
export class ReplayCursor {
  private time = 0;
  private countAtTime = 0;
  private toSkip = 0;
  private replaying = false;

  /** A replay is about to start. Call the result when it has ended. */
  begin(): () => void {
    this.replaying = true;
    this.toSkip = this.countAtTime;
    return () => (this.replaying = false);
  }

  isNew(timestamp: number): boolean {
    // The notice that a replay was cut short has no time.
    if (timestamp <= 0) return true;
    if (this.replaying && (timestamp < this.time || (timestamp === this.time && this.toSkip-- > 0))) return false;
    if (timestamp > this.time) [this.time, this.countAtTime, this.toSkip] = [timestamp, 0, 0];
    if (timestamp === this.time) this.countAtTime++;
    return true;
  }
}
