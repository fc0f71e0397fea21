import { BUILT_INS, type BuiltIns } from '../../protocol/built-ins';

const builtIns = (window as unknown as Record<string, BuiltIns | undefined>)[BUILT_INS];

/** The host's calls already run this way. This is for what runs later: after an `await`, or in a listener. */
export const withBuiltIns = <T>(task: () => T): T => (builtIns ? builtIns.run(task) : task());
