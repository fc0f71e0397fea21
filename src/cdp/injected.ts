import { readFileSync } from 'node:fs';
import type { Protocol } from 'devtools-protocol';
import { assetPath } from '../base/product';
import { BUILT_INS, GLOBAL_NAMES } from '../protocol/built-ins';
import type { InjectedScripts } from '../protocol/injected';
import type { CdpSession } from './session';

type Request = Protocol.Runtime.CallFunctionOnRequest;
type Remote = Protocol.Runtime.RemoteObject;

/** An object in the page, as an argument. */
export class Handle {
  constructor(readonly objectId: string | undefined) {}
}

// Elements in a result arrive as backend node ids.
type Scripts<E = Handle> = InjectedScripts<{ element: E; node: number; object: Handle }>;
export type ScriptName = keyof Scripts;
/** A function of an injected script, as `script.method`. */
export type ScriptFunction<S extends ScriptName = ScriptName> = S extends unknown
  ? `${S}.${keyof Scripts[S] & string}`
  : never;
type Signature<F, E> = F extends `${infer S extends ScriptName}.${infer M}`
  ? Scripts<E>[S][M & keyof Scripts<E>[S]]
  : never;
export type ScriptArgs<F, E = Handle> = Signature<F, E> extends (...args: infer A) => unknown ? A : never;
export type ScriptResult<F> = Signature<F, Handle> extends (...args: never) => infer R ? Awaited<R> : never;

/** Sends the command. A caller with a deadline of its own passes a function in place of the session. */
export type Sender = CdpSession | ((request: Request) => Promise<Protocol.Runtime.CallFunctionOnResponse>);

/** Where a script runs: in a context, isolated or main, or in the world that an object belongs to. */
export type World = { executionContextId: number } | { uniqueContextId: string | undefined } | Handle;

/** A script that stays in its page, so that it keeps its state and its source is sent only once. */
export class InstalledScript<S extends ScriptName> extends Handle {
  constructor(
    readonly script: S,
    objectId: string | undefined,
  ) {
    super(objectId);
  }
}

export interface CallOptions extends Pick<Request, 'objectGroup' | 'returnByValue' | 'serializationOptions'> {
  /** Needed for an async function. A paused page never answers such a call. */
  awaitPromise?: boolean;
}

/** An injected script threw. The message is the page's description of the exception, with its stack. */
export class ScriptError extends Error {}

/** For `catch`, where an exception in the page only means that there is no answer. */
export function ignoreScriptError(error: unknown): undefined {
  if (error instanceof ScriptError) return undefined;
  throw error;
}

/** The scripts that share a world with the page, and so need `withBuiltIns`. */
const MAIN_WORLD_SCRIPTS =
  /^(components|console-values|editors|error-details|hints|preview|serialize|tracker|values)(\.|$)/;

/** An expression that is evaluated with the browser's own built-ins, whatever the page has put in their place. */
export function withBuiltIns(expression: string, isAsync = false): string {
  const run = `(typeof ${BUILT_INS}=='object'?${BUILT_INS}.run:task=>task(globalThis))`;
  return `${run}(${isAsync ? 'async' : ''}({${GLOBAL_NAMES.join()}})=>${expression})`;
}

const inItsWorld = (name: string, expression: string, isAsync = false) =>
  MAIN_WORLD_SCRIPTS.test(name) ? withBuiltIns(expression, isAsync) : expression;

const sources = new Map<string, string>();

/** An expression whose value is the script's exports. */
function sourceOf(script: string): string {
  const source =
    sources.get(script) ?? `(()=>{${readFileSync(assetPath(`injected/${script}.js`), 'utf8')};return bundle})()`;
  sources.set(script, source);
  return source;
}

/** `expression` is given the names of the parameters. A page can break spread syntax, so each has its own. */
async function run(
  sender: Sender,
  world: World,
  expression: (parameters: string) => string,
  args: unknown[],
  options: CallOptions,
  isAsync = false,
): Promise<Remote> {
  const parameters = args.map((_, at) => `a${at}`).join();
  const request: Request = {
    ...(world instanceof Handle ? { objectId: world.objectId } : world),
    functionDeclaration: `${isAsync ? 'async ' : ''}function(${parameters}){return ${expression(parameters)}}`,
    arguments: args.map((value) => (value instanceof Handle ? { objectId: value.objectId } : { value })),
    silent: true,
    ...options,
  };
  const { result, exceptionDetails } = await (typeof sender === 'function'
    ? sender(request)
    : sender.send('Runtime.callFunctionOn', request));
  if (exceptionDetails) throw new ScriptError(exceptionDetails.exception?.description ?? exceptionDetails.text);
  return result;
}

function functionIn(world: World | undefined, name: ScriptFunction): string {
  const [script = '', method] = name.split('.');
  return `${world instanceof InstalledScript && world.script === script ? 'this' : sourceOf(script)}.${method}`;
}

export async function installScript<S extends ScriptName>(
  sender: Sender,
  world: World,
  script: S,
): Promise<InstalledScript<S>> {
  return new InstalledScript(
    script,
    (await run(sender, world, () => inItsWorld(script, sourceOf(script)), [], {})).objectId,
  );
}

/** Calls a function and leaves its result in the page. */
export function callForRemote<F extends ScriptFunction>(
  sender: Sender,
  world: World,
  name: F,
  args: ScriptArgs<F>,
  options: CallOptions = {},
): Promise<Remote> {
  return run(
    sender,
    world,
    (parameters) => inItsWorld(name, `${functionIn(world, name)}(${parameters})`),
    args,
    options,
  );
}

/** Calls a function whose result is JSON. */
export async function callScript<F extends ScriptFunction>(
  sender: Sender,
  world: World,
  name: F,
  args: ScriptArgs<F>,
  options: CallOptions = {},
): Promise<ScriptResult<F>> {
  return (await callForRemote(sender, world, name, args, { ...options, returnByValue: true })).value as ScriptResult<F>;
}

/** Calls a function whose result is JSON with elements in it. The caller releases `objectGroup`. */
export async function callForElements<F extends ScriptFunction>(
  sender: Sender,
  world: World,
  name: F,
  args: ScriptArgs<F>,
  { awaitPromise = false, objectGroup }: CallOptions,
): Promise<ScriptResult<F>> {
  const expression = (parameters: string) =>
    inItsWorld(
      name,
      `${functionIn(undefined, 'result.encode')}(${awaitPromise ? 'await ' : ''}${functionIn(world, name)}(${parameters}))`,
      awaitPromise,
    );
  const options: CallOptions = {
    awaitPromise,
    objectGroup,
    serializationOptions: { serialization: 'deep', maxDepth: 1, additionalParameters: { maxNodeDepth: 0 } },
  };
  const result = await run(sender, world, expression, args, options, awaitPromise);
  const parts = result.deepSerializedValue?.value as Protocol.Runtime.DeepSerializedValue[];
  // Chrome serializes a repeated node only once, and links the repeats to it.
  const nodeAt = (at: number) => {
    const reference = parts[at]?.weakLocalObjectReference;
    const node = parts[at]?.value
      ? parts[at]
      : parts.find((part) => part.value && part.weakLocalObjectReference === reference);
    return (node?.value as { backendNodeId?: number } | undefined)?.backendNodeId;
  };
  return JSON.parse(parts[0]?.value as string, (_key, value: { $element?: number } | null) =>
    value?.$element ? nodeAt(value.$element) : value,
  ) as ScriptResult<F>;
}

/** A call as source text, with its arguments as JSON, for the commands that take no arguments. */
export function callSource<F extends ScriptFunction>(name: F, args: ScriptArgs<F, never>): string {
  return inItsWorld(name, `${functionIn(undefined, name)}(${JSON.stringify(args).slice(1, -1)})`);
}
