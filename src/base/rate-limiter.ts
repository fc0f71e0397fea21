/** Allows some work only so often each second, so that a flood costs little. */
export class RateLimiter {
  private left = 0;
  private renewsAt = 0;

  constructor(private readonly perSecond: number) {}

  take(): boolean {
    const now = performance.now();
    if (now >= this.renewsAt) [this.left, this.renewsAt] = [this.perSecond, now + 1000];
    return this.left-- > 0;
  }
}
