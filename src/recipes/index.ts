import type { Tool } from '../tools/definition';

/** The `recipes` toolset. Loading it only declares functions: a schema is built when it is first used. */
export const recipeTools: readonly Tool[] = [];
