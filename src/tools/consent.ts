import { within } from '../base/async';
import { ToolError } from '../base/errors';
import type { CallOptions, CallPreview, CallResult, Dispatcher } from './dispatcher';
import { Approvals } from './sites';

const ANSWER_TIMEOUT_MS = 300_000;

export const needsConsent = ({ origins, writes, sideEffects }: CallPreview): boolean =>
  origins.length + writes.length + sideEffects.length > 0;

/** What the user has allowed one agent, whichever channel its calls come through. */
export class Consent {
  readonly approvals = new Approvals();

  constructor(private readonly dispatcher: Dispatcher) {}

  /** Looks at a call, in order to ask the user about it. */
  preview(name: string, given: unknown, options: CallOptions): CallPreview {
    const { approvals } = this;
    const preview = this.dispatcher.preview(name, given, { ...options, approvals });
    // Asked once: after a refusal, calls that have nothing to do with that origin must not ask again.
    for (const origin of preview.origins) approvals.wanted.delete(origin);
    return preview;
  }

  dispatch(name: string, given: unknown, options: CallOptions): Promise<CallResult> {
    return this.dispatcher.dispatch(name, given, { ...options, approvals: this.approvals });
  }

  /** For a channel that has no confirmation step of its own. */
  async askAndDispatch(
    name: string,
    given: unknown,
    options: CallOptions,
    ask: (preview: CallPreview) => Promise<boolean>,
  ): Promise<CallResult> {
    const preview = this.preview(name, given, options);
    if (!needsConsent(preview)) return this.dispatch(name, given, options);
    if (await within(ANSWER_TIMEOUT_MS, ask(preview))) {
      this.approvals.grant(preview.origins);
      return this.dispatch(name, given, options);
    }
    const error = new ToolError('E_DENIED', 'The user did not allow this call', 'Ask them before you repeat it.');
    return { isError: true, error, text: error.message, images: [] };
  }
}
