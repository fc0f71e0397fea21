import {
  CLIENT_CAPABILITIES_META_KEY,
  inputRequired,
  type ClientCapabilities,
  type InputRequiredResult,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import * as z from 'zod';
import { messageOf } from '../base/errors';
import type { Logger } from '../base/log';
import { localFolders } from '../base/roots';

const ROOTS_TIMEOUT_MS = 2000;
// Retries are capped, so that a client that never answers does not slow every call.
const MAX_ATTEMPTS = 3;

// The SDK's own schema refuses the whole list if one root is not a file: URL.
const RootList = z.object({ roots: z.array(z.object({ uri: z.string() })) });

function foldersOf(list: z.output<typeof RootList> | undefined): string[] | undefined {
  const folders = localFolders(list?.roots.map(({ uri }) => uri) ?? []);
  return folders.length ? folders : undefined;
}

/** A client's roots, if it has any. They are asked for during a tool call, when every transport has an open stream. */
export class ClientRoots {
  private known: Promise<string[] | undefined> | undefined;
  private attempts = 0;

  constructor(
    private readonly server: Server,
    private readonly log: Logger,
  ) {
    server.setNotificationHandler('notifications/roots/list_changed', () => {
      this.known = undefined;
      this.attempts = 0;
    });
  }

  /** Runs a call with the roots, or returns the question that has to be answered first. */
  async use<Result>(
    { mcpReq }: ServerContext,
    call: (roots: string[] | undefined) => Promise<Result>,
  ): Promise<Result | InputRequiredResult> {
    const envelope: Record<string, unknown> = mcpReq.envelope ?? {};
    const capabilities = envelope[CLIENT_CAPABILITIES_META_KEY] ?? this.server.getClientCapabilities();
    if (!(capabilities as ClientCapabilities | undefined)?.roots) return call(undefined);
    if (!mcpReq.envelope) return call(await (this.known ??= this.request(mcpReq)));
    // Since revision 2026-07-28 a server sends no requests. It returns its question, and the client repeats the call.
    if (mcpReq.inputResponses)
      this.known = Promise.resolve(foldersOf(RootList.safeParse(mcpReq.inputResponses.roots).data));
    if (this.known || this.attempts++ >= MAX_ATTEMPTS) return call(await this.known);
    return inputRequired({ inputRequests: { roots: inputRequired.listRoots() } });
  }

  private async request({ send }: ServerContext['mcpReq']): Promise<string[] | undefined> {
    try {
      return foldersOf(await send({ method: 'roots/list' }, RootList, { timeout: ROOTS_TIMEOUT_MS }));
    } catch (error) {
      if (++this.attempts < MAX_ATTEMPTS) this.known = undefined;
      return void this.log.warn(`The client's roots could not be read: ${messageOf(error)}`);
    }
  }
}
