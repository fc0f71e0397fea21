import type { Refusal } from '../../protocol/content-script';

export class Refused extends Error {
  readonly refusal: Refusal;

  constructor(code: Refusal['code'], problem: string, remedy: string) {
    super(problem);
    this.refusal = { code, problem, remedy };
  }

  forNow(): this {
    this.refusal.passing = true;
    return this;
  }
}
